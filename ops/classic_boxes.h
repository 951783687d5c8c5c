// Between box_sets.h and the arrays of py-faster-rcnn and its ports, whose
// corners are inclusive. These read counts on the host: they are for the edges
// of a program, and not for the inside of a training step.

#ifndef FRCNN_OPS_CLASSIC_BOXES_H_
#define FRCNN_OPS_CLASSIC_BOXES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// [R, 5], the used rows image by image: batch index, x1, y1, x2, y2. `scales`
// is [N], optional, and multiplies each image's corners once they are
// inclusive.
absl::StatusOr<Tensor> ToClassicRois(const BoxSets& sets,
                                     const Tensor& scales = {});
// The way back, for a batch of `images`. Rows may come in any order.
absl::StatusOr<BoxSets> FromClassicRois(const Tensor& rois, int64_t images);

// [N, G, 5]: x1, y1, x2, y2, class. Ignored regions are left out, and an image
// with fewer than G objects ends in rows of zeros. `scales` is as above.
absl::StatusOr<Tensor> ToGtBoxes(const Objects& objects,
                                 const Tensor& scales = {});
// The way back, also from one image's [G, 5]. Rows of class 0 are left out.
absl::StatusOr<Objects> FromGtBoxes(const Tensor& gt_boxes);

}  // namespace frcnn

#endif  // FRCNN_OPS_CLASSIC_BOXES_H_
