#ifndef FRCNN_OPS_KERNELS_FRAMES_H_
#define FRCNN_OPS_KERNELS_FRAMES_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/frames.h"
#include "frcnn/ops/kernels/activations.h"

namespace frcnn {

// An item is a pack of `means` or, if `backward`, of `clips`. Both are then
// gradients.
struct FrameMeanKernel {
  Activations clips;
  Activations means;
  int64_t frames;
  int64_t packs_per_frame;
  FrameRange range;
  bool backward;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t row = item / packs_per_frame;
    const int64_t pack = item % packs_per_frame;
    const float share = 1.f / range.count;
    if (backward) {
      const int64_t t = row % frames - range.first;
      return clips.Store(
          item, t >= 0 && t < range.count
                    ? means.Load(row / frames * packs_per_frame + pack) * share
                    : Pack());
    }
    Pack sum;
    for (int64_t t = range.first; t < range.first + range.count; ++t)
      sum = sum + clips.Load((row * frames + t) * packs_per_frame + pack);
    means.Store(item, sum * share);
  }
};

// An item is a pack of the output, [A, C, B, packs].
struct SwapMiddleAxesKernel {
  Activations input;
  Activations output;
  int64_t b;
  int64_t c;
  int64_t packs;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t row = item / packs;
    const int64_t outer = row / b;
    const int64_t source = (outer / c * b + row % b) * c + outer % c;
    output.Store(item, input.Load(source * packs + item % packs));
  }
};

// An item is a frame of a sample.
struct VisibilityLabelsKernel {
  const int32_t* labels;
  const float* weights;
  int64_t frames;
  int32_t* visible;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    visible[item] = labels[item / frames] < 0 ? -1 : weights[item] > 0;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_FRAMES_H_
