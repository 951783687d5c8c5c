// Repeats a few boxes over the cells of a feature map.

#ifndef FRCNN_OPS_TILE_BOXES_H_
#define FRCNN_OPS_TILE_BOXES_H_

#include "absl/status/status.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Fills `grid`, which is [H, W, A, T, 4]. Every frame of [y, x, a] is box a of
// `cell` ([A, 4]), moved right by x * stride_x and down by y * stride_y.
absl::Status TileBoxes(const Tensor& cell, float stride_y, float stride_x,
                       const Tensor& grid);

}  // namespace frcnn

#endif  // FRCNN_OPS_TILE_BOXES_H_
