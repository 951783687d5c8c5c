// Picks out the few values that a loss needs, so that the layers behind it can
// run on those alone. A negative index picks zeros, and passes no gradient.

#ifndef FRCNN_OPS_GATHER_H_
#define FRCNN_OPS_GATHER_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct AnchorPatches {
  // [N * S, (T,) 3, 3, C]: the pixels around each anchor, zero off the map.
  Tensor patches;
  // int32 [N * S]: which of its position's anchors each one is.
  Tensor kinds;
};

// `levels` are [N, (T,) H, W, C]. `anchors`, int32 [N, S], count level by
// level, then by row and column, then through the `per_position` anchors there.
// One past the last level is taken as negative.
absl::StatusOr<AnchorPatches> GatherPatches(std::span<const Tensor> levels,
                                            const Tensor& anchors,
                                            int64_t per_position);

// Adds the patches' gradient to the levels'.
absl::Status GatherPatchesBackward(const Tensor& patch_gradient,
                                   const Tensor& anchors, int64_t per_position,
                                   std::span<const Tensor> level_gradients);

// From [R, G * width] to [R, width]: row r keeps its group `groups[r]`, such as
// the deltas of its own class. `groups` is int32 [R]; G or more is as negative.
absl::StatusOr<Tensor> GatherGroup(const Tensor& input, const Tensor& groups,
                                   int64_t width);

// Adds the output's gradient to the input's.
absl::Status GatherGroupBackward(const Tensor& output_gradient,
                                 const Tensor& groups,
                                 const Tensor& input_gradient);

}  // namespace frcnn

#endif  // FRCNN_OPS_GATHER_H_
