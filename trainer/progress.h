#ifndef FRCNN_TRAINER_PROGRESS_H_
#define FRCNN_TRAINER_PROGRESS_H_

#include <chrono>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

namespace frcnn {

// "45 s", "3 min 20 s" or "2 h 5 min".
std::string FormatSeconds(double seconds);

// Shows how far some long work is, and when it will end. On a terminal it
// redraws one line; in a log it adds a line now and then.
class ProgressLine {
 public:
  ProgressLine(std::ostream& out, bool terminal)
      : out_(out), terminal_(terminal) {}
  ~ProgressLine() { Erase(); }

  // "`unit` done/total  `detail`  ETA". The estimate starts again with a new
  // unit, or when `done` falls.
  void Update(std::string_view unit, int64_t done, int64_t total,
              std::string_view detail = "");

  // Prints a line that stays.
  void Print(std::string_view line);

 private:
  using Clock = std::chrono::steady_clock;

  void Erase();

  std::ostream& out_;
  bool terminal_;
  bool drawn_ = false;
  std::string unit_;
  int64_t first_done_ = 0;
  int64_t last_done_ = 0;
  Clock::time_point start_;
  Clock::time_point shown_;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_PROGRESS_H_
