// The masks of a batch's objects, as runs in their original images.

#ifndef FRCNN_OPS_OBJECT_MASKS_H_
#define FRCNN_OPS_OBJECT_MASKS_H_

#include <cstdint>

#include "frcnn/tensor/tensor.h"

namespace frcnn {

// The part of an original image that became an image of the batch.
struct MaskWindow {
  static constexpr int kFields = 6;

  int32_t left;
  int32_t top;
  int32_t width;
  int32_t height;
  int32_t original_height;
  int32_t mirrored;
};

struct ObjectMasks {
  // int32 [N, P]. Pixels are numbered column by column, and a mask is the
  // ascending list of those at which it changes, starting from unset.
  Tensor changes;
  // int32 [N, G, (T,) 2]: where an object's list begins and ends in its image's
  // row of `changes`. They are equal if it has no mask.
  Tensor spans;
  // int32 [N, 6]: a MaskWindow for each image.
  Tensor windows;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_OBJECT_MASKS_H_
