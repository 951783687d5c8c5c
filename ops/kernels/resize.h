

#ifndef FRCNN_OPS_KERNELS_RESIZE_H_
#define FRCNN_OPS_KERNELS_RESIZE_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/resize.h"

namespace frcnn {

// Where bilinear resizing samples, along one axis.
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

// What each channel of the result reads, and does to it.
struct ChannelMap {
  explicit ChannelMap(const ResizeOptions& options) {
    for (int c = 0; c < 3; ++c) {
      source[c] = options.bgr ? 2 - c : c;
      gain[c] = 1 / (255 * options.deviation[c]);
      bias[c] = -options.mean[c] / options.deviation[c];
    }
  }

  // Channel `c` of a source row, at `tap`.
  FRCNN_HOST_DEVICE float Sample(const uint8_t* row, ResizeTap tap,
                                 int c) const {
    return tap.Blend(row[int64_t{tap.first} * 3 + source[c]],
                     row[int64_t{tap.second} * 3 + source[c]]) *
               gain[c] +
           bias[c];
  }

  int source[3];
  float gain[3];
  float bias[3];
};

// An item is a pixel of the slot.
struct ResizeKernel {
  RgbView image;
  ResizeOptions options;
  ChannelMap channels;
  int64_t slot_width;
  float* slot;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int y = item / slot_width;
    const int x = item % slot_width;
    float* pixel = slot + 3 * item;
    if (y >= options.height || x >= options.width) {
      pixel[0] = pixel[1] = pixel[2] = 0;
      return;
    }
    const ResizeTap down = FindResizeTap(y, image.height, options.height,
                                         options.scale, /*mirror=*/false);
    const ResizeTap across = FindResizeTap(x, image.width, options.width,
                                           options.scale, options.mirror);
    const uint8_t* upper = image.data + down.first * image.row_stride;
    const uint8_t* lower = image.data + down.second * image.row_stride;
    for (int c = 0; c < 3; ++c)
      pixel[c] = down.Blend(channels.Sample(upper, across, c),
                            channels.Sample(lower, across, c));
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_RESIZE_H_
