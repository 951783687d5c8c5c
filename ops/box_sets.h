// The vocabulary of the detection ops.
//
// Each of a batch's N images has its own number of boxes, so a tensor has a
// fixed capacity of rows for each image, and `counts` says how many of them,
// from the first, are used. Ops skip the unused rows of their arguments. In
// results, unused rows hold 0 if they are floats and -1 if they are integers.
//
// Wherever a shape has (T,) it takes tubes of T frames, or plain boxes with
// that axis left out. `image_sizes` is always int32 [N, 2]: the height and
// width of each image inside the padded batch.

#ifndef FRCNN_OPS_BOX_SETS_H_
#define FRCNN_OPS_BOX_SETS_H_

#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct BoxSets {
  // [N, R, (T,) 4]: x1, y1, x2, y2.
  Tensor boxes;
  // int32 [N]. If undefined, all rows are used.
  Tensor counts;
};

// The labelled objects of a batch. G may be 0.
struct Objects {
  // [N, G, (T,) 4].
  Tensor boxes;
  // int32 [N].
  Tensor counts;
  // int32 [N, G]: classes, from 1. If undefined, all are 1.
  Tensor labels;
  // uint8 [N, G], optional: not 0 for a region that is neither object nor
  // background, such as a crowd or a difficult object.
  Tensor ignored;
  // [N, G, (T)], optional: 1 in the frames where the object is seen, else 0.
  Tensor visibility;
};

// Rows chosen from each image's set.
struct Selection {
  // int32 [N, S].
  Tensor indices;
  // int32 [N].
  Tensor counts;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_BOX_SETS_H_
