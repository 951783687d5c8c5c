#ifndef FRCNN_OPS_KERNELS_RESPONSE_NORM_H_
#define FRCNN_OPS_KERNELS_RESPONSE_NORM_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/kernels/activations.h"
#include "frcnn/ops/response_norm.h"

namespace frcnn {

// Without `gradient`, writes the output to `result`; otherwise adds the input's
// gradient. An item is an element.
struct ResponseNormKernel {
  ResponseNormOptions options;
  int64_t channels;
  Activations input;
  Activations gradient;
  Activations result;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const float x = input.Get(item);
    const float factor = std::pow(Base(item), -options.beta);
    if (!gradient) return result.Set(item, x * factor);
    const float shares = SumOverNeighbours(item, [&](int64_t i) {
      return gradient.Get(i) * input.Get(i) *
             std::pow(Base(i), -options.beta - 1);
    });
    const float slope = -2 * options.alpha / options.size * options.beta * x;
    result.Set(item,
               result.Get(item) + gradient.Get(item) * factor + slope * shares);
  }

  FRCNN_HOST_DEVICE float Base(int64_t item) const {
    const float squares = SumOverNeighbours(
        item, [&](int64_t i) { return input.Get(i) * input.Get(i); });
    return options.k + options.alpha / options.size * squares;
  }

  template <typename Term>
  FRCNN_HOST_DEVICE float SumOverNeighbours(int64_t item, Term term) const {
    const int64_t channel = item % channels;
    float sum = 0;
    for (int i = -options.size / 2; i <= options.size / 2; ++i) {
      if (channel + i >= 0 && channel + i < channels) sum += term(item + i);
    }
    return sum;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_RESPONSE_NORM_H_
