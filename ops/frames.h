// Along the time axis of clips. Any other length may be 0.

#ifndef FRCNN_OPS_FRAMES_H_
#define FRCNN_OPS_FRAMES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct FrameRange {
  int64_t first = 0;
  int64_t count = 1;
};

// From [N, T, ...] to [N, ...]: the mean of the frames in `range`.
absl::StatusOr<Tensor> FrameMean(const Tensor& clips, FrameRange range);

// The gradient of those clips, which have `frames` frames.
absl::StatusOr<Tensor> FrameMeanBackward(const Tensor& gradient,
                                         FrameRange range, int64_t frames);

// From [A, B, C, D] to [A, C, B, D]: moves time in or out of the channels. It
// is its own backward pass.
absl::StatusOr<Tensor> SwapMiddleAxes(const Tensor& input);

// int32 [N * S * T]: 1 where a positive's object is seen, 0 in its other frames
// and in a negative's, and -1 in an unused row.
absl::StatusOr<Tensor> VisibilityLabels(const BoxTargets& targets);

}  // namespace frcnn

#endif  // FRCNN_OPS_FRAMES_H_
