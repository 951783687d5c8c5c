// Wording for the notes that tell a user what was read and repaired.

#ifndef FRCNN_DATA_NOTES_H_
#define FRCNN_DATA_NOTES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace frcnn {

// "1 box", "2 boxes".
std::string Counted(int64_t count, std::string_view noun);

// Counts the cases of one problem, and remembers the first few.
class Tally {
 public:
  void Add(std::string_view example);

  int64_t count() const { return count_; }

  // "a.jpg, b.jpg, c.jpg, ...".
  std::string Examples() const;

  // Adds "`before` 2 `noun`s `after`: a.jpg, b.jpg", unless there were no
  // cases.
  void Report(std::string_view before, std::string_view noun,
              std::string_view after, std::vector<std::string>& notes) const;

 private:
  int64_t count_ = 0;
  std::vector<std::string> examples_;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_NOTES_H_
