// The ops that treat each box on its own.

#ifndef FRCNN_OPS_KERNELS_BOXES_H_
#define FRCNN_OPS_KERNELS_BOXES_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {

// An item is one frame's box.
struct DecodeBoxesKernel {
  BoxView references;
  BoxCoder coder;
  const Deltas* deltas;
  const int32_t* image_sizes;
  Box* boxes;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t n = item / (references.capacity * references.frames);
    boxes[item] = Clip(coder.Decode(deltas[item], references.boxes[item]),
                       ImageBounds(image_sizes, n));
  }
};

// An item is a cell of the map.
struct TileBoxesKernel {
  const Box* cell;
  int64_t per_cell;
  int64_t frames;
  int64_t width;
  float stride_y;
  float stride_x;
  Box* grid;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t y = item / width;
    const int64_t x = item % width;
    Box* to = grid + item * per_cell * frames;
    for (int64_t a = 0; a < per_cell; ++a) {
      for (int64_t t = 0; t < frames; ++t)
        *to++ = Shift(cell[a], x * stride_x, y * stride_y);
    }
  }
};

// An item is a tube.
struct DropSmallBoxesKernel {
  float min_side;
  const float* scales;
  int64_t per_image;
  int frames;
  Box* boxes;
  float* scores;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    Box* tube = boxes + item * frames;
    if (HasSides({tube, frames},
                 min_side * (scales ? scales[item / per_image] : 1)))
      return;
    scores[item] = NAN;
    for (int t = 0; t < frames; ++t) tube[t] = {NAN, NAN, NAN, NAN};
  }
};

// An item is a delta. With `labels`, each tube is normalised for its own class;
// without, a head's outputs for all classes are restored.
struct DeltaStatisticsKernel {
  const float* means;
  const float* deviations;
  int64_t classes;
  int64_t frames;
  const int32_t* labels;
  const float* weights;
  const float* input;
  float* output;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t tube = item / 4 / frames;
    const int64_t label = labels ? labels[tube] : tube % classes;
    const int64_t at = 4 * label + item % 4;
    if (!labels) {
      output[item] = input[item] * deviations[at] + means[at];
    } else if (label <= 0 || weights[item / 4] == 0) {
      output[item] = 0;
    } else {
      output[item] =
          label < classes ? (input[item] - means[at]) / deviations[at] : NAN;
    }
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_BOXES_H_
