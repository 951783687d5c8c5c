// Precision against recall, and its averages.

#ifndef FRCNN_EVAL_INTERNAL_CURVE_H_
#define FRCNN_EVAL_INTERNAL_CURVE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "frcnn/eval/detections.h"
#include "frcnn/eval/internal/ranking.h"

namespace frcnn::eval_internal {

// Precision at a recall is the best one at that recall or any higher.
class PrecisionCurve {
 public:
  // For the one bit of `criterion`, under which `objects` > 0 are to be found.
  PrecisionCurve(std::span<const Verdict> ranked, Criteria criterion,
                 int64_t objects);

  // The mean precision at `recalls`, which ascend. It is 0 at one not reached.
  double MeanAt(std::span<const double> recalls) const;

  double Area() const;

 private:
  double objects_;
  std::vector<double> precision_at_hit_;
};

// The mean of the figures that are defined; undefined if none is.
class Mean {
 public:
  void Add(double figure) {
    if (figure == kUndefinedScore) return;
    sum_ += figure;
    ++count_;
  }
  double value() const { return count_ == 0 ? kUndefinedScore : sum_ / count_; }

 private:
  double sum_ = 0;
  int64_t count_ = 0;
};

}  // namespace frcnn::eval_internal

#endif  // FRCNN_EVAL_INTERNAL_CURVE_H_
