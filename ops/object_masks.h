// The masks of a batch's objects, as runs in their original images.

#ifndef FRCNN_OPS_OBJECT_MASKS_H_
#define FRCNN_OPS_OBJECT_MASKS_H_

#include <cstdint>

#include "frcnn/tensor/tensor.h"

namespace frcnn {

// The part of an original image that became an image of the batch.
struct MaskWindow {
  static constexpr int kFields = 8;

  struct Side {
    int32_t start;
    int32_t length;
    // Not 0 if the batch has it from its far end on.
    int32_t reversed;
  };

  Side x;
  Side y;
  // Not 0 if its x is the batch's y.
  int32_t transposed;
  int32_t original_height;
};

struct ObjectMasks {
  // int32 [N, P]. Pixels are numbered column by column, and a mask is the
  // ascending list of those at which it changes, starting from unset.
  Tensor changes;
  // int32 [N, G, (T,) 2]: where an object's list begins and ends in its image's
  // row of `changes`. They are equal if it has no mask.
  Tensor spans;
  // int32 [N, 8]: a MaskWindow for each image.
  Tensor windows;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_OBJECT_MASKS_H_
