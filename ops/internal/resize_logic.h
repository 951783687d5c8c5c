// Where bilinear resizing samples, along one axis.

#ifndef FRCNN_OPS_INTERNAL_RESIZE_LOGIC_H_
#define FRCNN_OPS_INTERNAL_RESIZE_LOGIC_H_

#include "frcnn/base/host_device.h"

namespace frcnn {

struct ResizeTap {
  int first;
  int second;
  // The weight of `second`.
  float fraction;

  FRCNN_HOST_DEVICE float Blend(float at_first, float at_second) const {
    return (1 - fraction) * at_first + fraction * at_second;
  }
};

// The source pixels of pixel `index`, when `from` pixels become `to`. A
// positive `scale` stands for to / from.
FRCNN_HOST_DEVICE inline ResizeTap FindResizeTap(int index, int from, int to,
                                                 double scale, bool mirror) {
  const float center =
      scale > 0 ? static_cast<float>((index + 0.5) / scale - 0.5)
                : static_cast<float>(from) / to * (index + 0.5f) - 0.5f;
  const float position = center > 0 ? center : 0;
  const int last = from - 1;
  const int below = static_cast<int>(position);
  const ResizeTap tap = below < last
                            ? ResizeTap{below, below + 1, position - below}
                            : ResizeTap{last, last, 0};
  return mirror ? ResizeTap{last - tap.first, last - tap.second, tap.fraction}
                : tap;
}

}  // namespace frcnn

#endif  // FRCNN_OPS_INTERNAL_RESIZE_LOGIC_H_
