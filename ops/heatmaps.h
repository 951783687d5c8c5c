// Keypoints as heatmaps: S x S logits over a box, for each of K keypoints. S is
// at most 256, and there may be no regions.

#ifndef FRCNN_OPS_HEATMAPS_H_
#define FRCNN_OPS_HEATMAPS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// From floats [R, s, s, K] to [R * K, S * S], enlarged bilinearly so that S is
// `scale` times s.
absl::StatusOr<Tensor> ToHeatmaps(const Tensor& maps, int scale);

// The gradient of those maps, whose shape is `shape`.
absl::StatusOr<Tensor> ToHeatmapsBackward(const Tensor& gradient,
                                          const Shape& shape, int scale);

// int32 [N * rows, T * K]: the cell of each keypoint, for the first `rows` of
// each image's `rois`; -1 if there is no object, or the keypoint is unlabelled
// or outside the box. `keypoints` is [N, G, (T,) K, 3]: x, y, and a state that
// is positive if it is labelled.
absl::StatusOr<Tensor> MakeHeatmapTargets(const BoxTargets& rois, int64_t rows,
                                          const Tensor& keypoints, int size);

// [R * K, 3]: x, y and score, from `heatmaps` [R * K, S * S] and `boxes` [R,
// 4]. The place is the centre of the best pixel, were the map resized
// bicubically to its box. The score is the softmax's probability of the cells
// within S / 14 of the best one.
absl::StatusOr<Tensor> DecodeHeatmaps(const Tensor& heatmaps,
                                      const Tensor& boxes);

}  // namespace frcnn

#endif  // FRCNN_OPS_HEATMAPS_H_
