// Finds the smallest values of a stream, in linear time and O(k) memory.

#ifndef FRCNN_OPS_CPU_SMALLEST_H_
#define FRCNN_OPS_CPU_SMALLEST_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace frcnn {

template <typename T>
class Smallest {
 public:
  explicit Smallest(int64_t k) : k_(k) {}

  void Offer(const T& value) {
    if (trimmed_ && !(value < bound_)) return;
    values_.push_back(value);
    if (std::ssize(values_) > 2 * k_) Trim();
  }

  // The k smallest, or all if there were fewer, in no particular order.
  std::vector<T> Take() && {
    if (std::ssize(values_) > k_) Trim();
    return std::move(values_);
  }

 private:
  void Trim() {
    std::nth_element(values_.begin(), values_.begin() + k_, values_.end());
    bound_ = values_[k_];
    trimmed_ = true;
    values_.resize(k_);
  }

  int64_t k_;
  std::vector<T> values_;
  // Once trimmed, k values are known to be no greater than the bound.
  bool trimmed_ = false;
  T bound_{};
};

}  // namespace frcnn

#endif  // FRCNN_OPS_CPU_SMALLEST_H_
