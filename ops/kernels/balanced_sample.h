#ifndef FRCNN_OPS_KERNELS_BALANCED_SAMPLE_H_
#define FRCNN_OPS_KERNELS_BALANCED_SAMPLE_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/base/random.h"
#include "frcnn/ops/kernels/team.h"

namespace frcnn {

// Sorts the positives first, then the negatives, each by priority. The top bits
// of that serve: they tie at the cut once in a million draws, and then fairly.
struct SampleKey {
  static constexpr int kPriorityBits = 40;
  static constexpr int kBits = kPriorityBits + 2;
  enum Kind : uint64_t { kPositives, kNegatives, kRest };

  const int32_t* labels;
  int64_t length;
  const uint64_t* random_keys;
  Purpose purpose;

  FRCNN_HOST_DEVICE uint64_t operator()(int64_t n, int32_t i) const {
    const int32_t label = labels[n * length + i];
    const uint64_t kind = label > 0    ? kPositives
                          : label == 0 ? kNegatives
                                       : kRest;
    return kind << kPriorityBits |
           RandomKey(random_keys[n]).Fork(purpose).Bits(i) >>
               (64 - kPriorityBits);
  }
};

// Takes the head of each kind's run. An item is a row of the sample.
struct TakeSampleKernel {
  const uint64_t* sorted_keys;
  const int32_t* sorted_indices;
  int64_t length;
  int64_t size;
  int64_t quota;
  int32_t* indices;
  int32_t* counts;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t n = item / size;
    const int64_t row = item % size;
    const int64_t all_positives = Before(n, SampleKey::kNegatives);
    const int64_t positives = all_positives < quota ? all_positives : quota;
    const int64_t most =
        positives + Before(n, SampleKey::kRest) - all_positives;
    const int64_t count = most < size ? most : size;
    if (row == 0) counts[n] = count;
    if (row >= count) {
      indices[item] = -1;
      return;
    }
    // Goes to its place, by index, among those of its kind.
    const bool positive = row < positives;
    const int64_t first = positive ? 0 : positives;
    const int64_t taken = (positive ? positives : count) - first;
    const int32_t* run =
        sorted_indices + n * length + (positive ? 0 : all_positives);
    const int32_t own = run[row - first];
    int64_t place = first;
    for (int64_t i = 0; i < taken; ++i) place += run[i] < own;
    indices[n * size + place] = own;
  }

  FRCNN_HOST_DEVICE int64_t Before(uint64_t n, uint64_t kind) const {
    return CountBelow(sorted_keys + n * length, length,
                      n << SampleKey::kBits | kind << SampleKey::kPriorityBits);
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_BALANCED_SAMPLE_H_
