// RoI max pooling, as in Fast R-CNN.
//
// A region's corners are scaled to the map and rounded, halves away from zero.
// The cells from the first corner to the second, both included, are cut into
// bins, which may overlap. Each bin gives its maximum, or 0 if it is off the
// map. On finite features, both passes give the bits of torchvision's roi_pool.

#ifndef FRCNN_OPS_ROI_POOL_H_
#define FRCNN_OPS_ROI_POOL_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/ops/layout.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct RoiPoolOptions {
  // PH and PW: the bins down and across a region.
  int height = 7;
  int width = 7;
  // Cells of the map to a pixel of the image: 1 / stride.
  float spatial_scale = 1.0f / 16;
  // [N, H, W, C] or [N, C, H, W].
  Layout feature_layout = Layout::kNhwc;
  // [R, PH, PW, C] or [R, C, PH, PW].
  Layout pooled_layout = Layout::kNhwc;
  // Only the backward pass needs it.
  bool keep_argmax = true;
};

struct RoiPooled {
  Tensor values;
  // int32, of the same shape: the index, among all the features' elements, of
  // each bin's first maximum in row-major order; -1 for an empty bin. Undefined
  // without `keep_argmax`.
  Tensor argmax;
};

// `rois` is [R, 5]: the image's index in the batch, then x1, y1, x2, y2 in its
// pixels, taken as given. R may be 0. An index that is no image's is an error;
// a region with a NaN corner has only empty bins. On a device, checking the
// indices waits for it, which RoiPoolSets need not.
absl::StatusOr<RoiPooled> RoiPool(const Tensor& features, const Tensor& rois,
                                  const RoiPoolOptions& options);

// The same for continuous corners, which are made inclusive first. Gives
// [N * R, (T,) PH, PW, C] in the default layouts, with empty bins for unused
// rows. If `features` is [N, T, H, W, C], box t is pooled from frame t.
absl::StatusOr<RoiPooled> RoiPoolSets(const Tensor& features,
                                      const BoxSets& rois,
                                      const RoiPoolOptions& options);

// Given the gradient of either function's `values`, and its `argmax`, adds the
// features' gradient to `feature_gradient`, which has their shape.
absl::Status RoiPoolBackward(const Tensor& gradient, const Tensor& argmax,
                             const RoiPoolOptions& options,
                             const Tensor& feature_gradient);

}  // namespace frcnn

#endif  // FRCNN_OPS_ROI_POOL_H_
