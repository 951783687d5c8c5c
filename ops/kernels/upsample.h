#ifndef FRCNN_OPS_KERNELS_UPSAMPLE_H_
#define FRCNN_OPS_KERNELS_UPSAMPLE_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/kernels/activations.h"

namespace frcnn {

// The input position that an output position copies, along one axis.
FRCNN_HOST_DEVICE constexpr int NearestSource(int64_t position,
                                              int input_length,
                                              int output_length) {
  return position * input_length / output_length;
}

// The first output position that copies `source`, or one after it.
FRCNN_HOST_DEVICE constexpr int FirstCopy(int64_t source, int input_length,
                                          int output_length) {
  return (source * output_length + input_length - 1) / input_length;
}

// An item is a pack of the output.
struct UpsampleKernel {
  MapView input;
  MapView output;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const MapView::Place at = output.PlaceOf(item);
    const int y = NearestSource(at.y, input.height, output.height);
    const int x = NearestSource(at.x, input.width, output.width);
    output.values.Store(item,
                        input.values.Load(input.At(at.frame, y, x) + at.pack));
  }
};

// The maps are gradients, and an item is a pack of the input's.
struct UpsampleBackwardKernel {
  MapView input;
  MapView output;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const MapView::Place at = input.PlaceOf(item);
    const int bottom = FirstCopy(at.y + 1, input.height, output.height);
    const int left = FirstCopy(at.x, input.width, output.width);
    const int right = FirstCopy(at.x + 1, input.width, output.width);
    Pack sum;
    for (int y = FirstCopy(at.y, input.height, output.height); y < bottom;
         ++y) {
      for (int x = left; x < right; ++x)
        sum = sum + output.values.Load(output.At(at.frame, y, x) + at.pack);
    }
    input.values.Add(item, sum);
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_UPSAMPLE_H_
