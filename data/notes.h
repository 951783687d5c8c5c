// Wording for the notes that tell a user what was read and repaired.

#ifndef FRCNN_DATA_NOTES_H_
#define FRCNN_DATA_NOTES_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace frcnn {

// "1 box", "2 boxes".
std::string Counted(int64_t count, std::string_view noun);

// One kind of fault in a data set, and everywhere that it occurs.
struct Problem {
  struct Case {
    // A file's path, or else a class or an id.
    std::string name;
    // May be empty.
    std::string detail;
    bool is_file = false;

    bool operator==(const Case&) const = default;
  };

  // "Clipped 2 boxes at the image's edge".
  std::string summary;
  std::string remedy;
  std::vector<Case> cases;
  // Whether it rules out training and scoring.
  bool fatal = false;

  // The summary, with the first few cases.
  std::string Line() const;
};

struct Findings {
  // Lines to show once, among them one for each problem that is not fatal.
  std::vector<std::string> notes;
  std::vector<Problem> problems;

  void Add(Problem problem);
  void Append(const Findings& other);

  // The first fatal problem, with its remedy.
  absl::Status status() const;
};

// Counts the cases of one problem.
class Tally {
 public:
  void Add(std::string_view name);
  // Notes show the file without its folders.
  void AddFile(std::string_view path, std::string_view detail = "");

  int64_t count() const { return count_; }

  // "a.jpg, b.jpg, c.jpg, ...".
  std::string Examples() const;

  // Adds "`before` 2 `noun`s `after`: a.jpg, b.jpg", unless there were no
  // cases.
  void Report(std::string_view before, std::string_view noun,
              std::string_view after, std::vector<std::string>& notes) const;
  // Likewise, as a problem.
  void Report(std::string_view before, std::string_view noun,
              std::string_view after, std::string_view remedy,
              Findings& findings) const;
  // Adds a fatal problem, unless there were no cases.
  void Refuse(std::string_view summary, std::string_view remedy,
              Findings& findings) const;

 private:
  void Add(Problem::Case added);

  int64_t count_ = 0;
  std::vector<Problem::Case> cases_;
};

// Adds a fatal problem if any of `files` has an error in `statuses`.
void RefuseUnreadable(std::span<const std::filesystem::path> files,
                      std::span<const absl::Status> statuses,
                      Findings& findings);

}  // namespace frcnn

#endif  // FRCNN_DATA_NOTES_H_
