// Turns predicted deltas into boxes.

#ifndef FRCNN_OPS_DECODE_BOXES_H_
#define FRCNN_OPS_DECODE_BOXES_H_

#include "absl/status/statusor.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Applies `deltas` to `references`, both [N, R, (T,) 4], and clips each box to
// its image. `image_sizes` is int32 [N, 2]: height, width.
absl::StatusOr<Tensor> DecodeBoxes(const Tensor& deltas,
                                   const Tensor& references,
                                   const Tensor& image_sizes,
                                   const BoxCoder& coder);

}  // namespace frcnn

#endif  // FRCNN_OPS_DECODE_BOXES_H_
