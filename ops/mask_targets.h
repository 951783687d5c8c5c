// What a mask head should predict. No mask is ever drawn at its image's size.

#ifndef FRCNN_OPS_MASK_TARGETS_H_
#define FRCNN_OPS_MASK_TARGETS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/ops/object_masks.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct MaskTargetOptions {
  // M.
  int size = 28;
  // False gives torchvision's targets, which lie up to a pixel off: it resizes
  // a mask by the pixel at or before each place, and pools it unaligned.
  bool aligned = false;
};

struct MaskTargets {
  // [N * rows, T, M * M]: the share of each cell that the object covers.
  Tensor values;
  // int32 [N * rows, T]: 1, or -1 where there is no object or it has no mask.
  Tensor labels;
};

// For the first `rows` of each image's `rois`. `image_sizes` are the sizes that
// the masks' windows were resized to.
absl::StatusOr<MaskTargets> MakeMaskTargets(const BoxTargets& rois,
                                            int64_t rows,
                                            const ObjectMasks& masks,
                                            const Tensor& image_sizes,
                                            const MaskTargetOptions& options);

}  // namespace frcnn

#endif  // FRCNN_OPS_MASK_TARGETS_H_
