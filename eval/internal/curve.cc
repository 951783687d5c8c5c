#include "frcnn/eval/internal/curve.h"

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace frcnn::eval_internal {

PrecisionCurve::PrecisionCurve(std::span<const Verdict> ranked,
                               Criteria criterion, int64_t objects)
    : objects_(objects) {
  int64_t counted = 0;
  for (const Verdict& verdict : ranked) {
    counted += (verdict.ignored & criterion) == 0;
    if (verdict.hit & criterion)
      precision_at_hit_.push_back((precision_at_hit_.size() + 1.0) / counted);
  }
  std::partial_sum(precision_at_hit_.rbegin(), precision_at_hit_.rend(),
                   precision_at_hit_.rbegin(), std::ranges::max);
}

double PrecisionCurve::MeanAt(std::span<const double> recalls) const {
  double sum = 0;
  size_t hit = 0;
  for (const double recall : recalls) {
    while (hit < precision_at_hit_.size() && (hit + 1) / objects_ < recall)
      ++hit;
    if (hit == precision_at_hit_.size()) break;
    sum += precision_at_hit_[hit];
  }
  return sum / recalls.size();
}

double PrecisionCurve::Area() const {
  return std::accumulate(precision_at_hit_.begin(), precision_at_hit_.end(),
                         0.0) /
         objects_;
}

}  // namespace frcnn::eval_internal
