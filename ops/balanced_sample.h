// Draws positives and negatives without replacement.

#ifndef FRCNN_OPS_BALANCED_SAMPLE_H_
#define FRCNN_OPS_BALANCED_SAMPLE_H_

#include "absl/status/statusor.h"
#include "frcnn/base/random.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// From each image's `labels` (int32 [N, M]; above 0 is positive, 0 negative and
// below 0 ignored), takes up to floor(size * positive_fraction) positives, and
// fills up to `size` with negatives. A shortfall stays unfilled. The result is
// [N, size]: the positives, then the negatives, each by ascending index.
// `round_quota` rounds that product to the nearest number, halves to even.
//
// `random_keys` is uint64 [N]. Candidate i of image n has the priority
// RandomKey(random_keys[n]).Fork(purpose).Bits(i), and the smallest are taken.
absl::StatusOr<Selection> BalancedSample(const Tensor& labels, int size,
                                         double positive_fraction,
                                         const Tensor& random_keys,
                                         Purpose purpose,
                                         bool round_quota = false);

}  // namespace frcnn

#endif  // FRCNN_OPS_BALANCED_SAMPLE_H_
