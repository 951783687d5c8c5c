#ifndef FRCNN_OPS_KERNELS_MAX_POOL_H_
#define FRCNN_OPS_KERNELS_MAX_POOL_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/kernels/activations.h"
#include "frcnn/ops/max_pool.h"

namespace frcnn {

// Calls `visit(row, column)`, in row-major order, for each pixel of a map of
// `height` x `width` that is under output (y, x).
template <typename Visit>
[[gnu::always_inline]] FRCNN_HOST_DEVICE inline void ForEachInWindow(
    const PoolWindow& window, int height, int width, int y, int x,
    Visit visit) {
  const int top = y * window.stride - window.padding;
  const int left = x * window.stride - window.padding;
  const int bottom = top + window.size < height ? top + window.size : height;
  const int right = left + window.size < width ? left + window.size : width;
  for (int row = top < 0 ? 0 : top; row < bottom; ++row) {
    for (int column = left < 0 ? 0 : left; column < right; ++column)
      visit(row, column);
  }
}

// An item is a pack of the output.
struct MaxPoolKernel {
  PoolWindow window;
  MapView input;
  MapView output;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const MapView::Place at = output.PlaceOf(item);
    Pack best = Pack::Of([](int) { return -INFINITY; });
    ForEachInWindow(
        window, input.height, input.width, at.y, at.x, [&](int y, int x) {
          const Pack next =
              input.values.Load(input.At(at.frame, y, x) + at.pack);
          best = Pack::Of(
              [&](int i) { return next[i] > best[i] ? next[i] : best[i]; });
        });
    output.values.Store(item, best);
  }
};

// An item is a pack of the input, which collects from the windows that it wins.
struct MaxPoolBackwardKernel {
  PoolWindow window;
  MapView input;
  MapView output_gradient;
  Activations input_gradient;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const MapView::Place at = input.PlaceOf(item);
    const Pack own = input.values.Load(item);
    Pack sum;
    for (int y = FirstWindow(at.y);
         y <= LastWindow(at.y) && y < output_gradient.height; ++y) {
      for (int x = FirstWindow(at.x);
           x <= LastWindow(at.x) && x < output_gradient.width; ++x) {
        Pack share = output_gradient.values.Load(
            output_gradient.At(at.frame, y, x) + at.pack);
        ForEachInWindow(
            window, input.height, input.width, y, x, [&](int row, int column) {
              const int64_t index = input.At(at.frame, row, column) + at.pack;
              const Pack rival = input.values.Load(index);
              share = Pack::Of([&](int i) {
                const bool loses =
                    index < item ? rival[i] >= own[i] : rival[i] > own[i];
                return loses ? 0 : share[i];
              });
            });
        sum = sum + share;
      }
    }
    input_gradient.Add(item, sum);
  }

  FRCNN_HOST_DEVICE int FirstWindow(int position) const {
    const int before = position + window.padding - window.size;
    return before < 0 ? 0 : before / window.stride + 1;
  }
  FRCNN_HOST_DEVICE int LastWindow(int position) const {
    return (position + window.padding) / window.stride;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_MAX_POOL_H_
