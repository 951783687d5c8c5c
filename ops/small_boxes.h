// Takes small boxes out of the running.

#ifndef FRCNN_OPS_SMALL_BOXES_H_
#define FRCNN_OPS_SMALL_BOXES_H_

#include "absl/status/status.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Overwrites each of `boxes` ([N, R, (T,) 4]) that has a side under `min_side`,
// and its score ([N, R]), with NaN: TopK then puts it last, and Nms skips it.
// `scales` is [N], optional, and multiplies `min_side` in each image.
absl::Status DropSmallBoxes(float min_side, const Tensor& scales,
                            const Tensor& boxes, const Tensor& scores);

}  // namespace frcnn

#endif  // FRCNN_OPS_SMALL_BOXES_H_
