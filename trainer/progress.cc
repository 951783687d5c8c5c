#include "frcnn/trainer/progress.h"

#include <cmath>

#include "absl/strings/str_cat.h"

namespace frcnn {

std::string FormatSeconds(double seconds) {
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return absl::StrCat(whole, " s");
  if (whole < 3600) return absl::StrCat(whole / 60, " min ", whole % 60, " s");
  return absl::StrCat(whole / 3600, " h ", whole / 60 % 60, " min");
}

void ProgressLine::Update(std::string_view unit, int64_t done, int64_t total,
                          std::string_view detail) {
  const Clock::time_point now = Clock::now();
  const bool restarted = unit != unit_ || done < last_done_;
  last_done_ = done;
  if (restarted) {
    unit_ = unit;
    first_done_ = done;
    start_ = shown_ = now;
  }
  const auto since = [&](Clock::time_point then) {
    return std::chrono::duration<double>(now - then).count();
  };
  if (since(shown_) < (terminal_ ? 0.2 : shown_ == start_ ? 5 : 30)) return;
  shown_ = now;
  std::string line = absl::StrCat(unit, " ", done, "/", total,
                                  detail.empty() ? "" : "  ", detail);
  if (done > first_done_ && total >= done) {
    absl::StrAppend(
        &line, "  ETA ",
        FormatSeconds(since(start_) * (total - done) / (done - first_done_)));
  }
  Erase();
  out_ << line << (terminal_ ? "" : "\n") << std::flush;
  drawn_ = terminal_;
}

void ProgressLine::Print(std::string_view line) {
  Erase();
  out_ << line << '\n' << std::flush;
}

void ProgressLine::Erase() {
  if (drawn_) out_ << "\r\033[K" << std::flush;
  drawn_ = false;
}

}  // namespace frcnn
