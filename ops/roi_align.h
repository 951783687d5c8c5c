// RoIAlign over a feature pyramid, channels last.
//
// Each region is pooled from the one level that suits its area, into P x P
// bins. A bin is the mean of a regular grid of bilinear samples. Box t of a
// tube is pooled from frame t.

#ifndef FRCNN_OPS_ROI_ALIGN_H_
#define FRCNN_OPS_ROI_ALIGN_H_

#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/geometry/pyramid.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct RoiAlignOptions {
  // P.
  int size = 7;
  // Samples along each side of a bin. 0 takes one for each cell that it spans.
  int sampling_ratio = 2;
  // True puts a cell's value at its centre. False, as in torchvision's models,
  // puts it at its top-left corner, and widens a region to at least one cell.
  bool aligned = false;
  // With a single level, only its `finest_stride` matters.
  Pyramid pyramid;
};

// `levels` are [N, (T,) H_l, W_l, C], finest first, and `rois` are in image
// pixels. Returns [N * R, (T,) P, P, C]. A region may lie outside the map,
// where samples are 0; one that is unused or not finite gives zeros.
absl::StatusOr<Tensor> RoiAlign(std::span<const Tensor> levels,
                                const BoxSets& rois,
                                const RoiAlignOptions& options);

// Given the gradient of RoiAlign's result, adds that of each level to
// `level_gradients`, which have the levels' shapes.
absl::Status RoiAlignBackward(const Tensor& gradient, const BoxSets& rois,
                              const RoiAlignOptions& options,
                              std::span<const Tensor> level_gradients);

}  // namespace frcnn

#endif  // FRCNN_OPS_ROI_ALIGN_H_
