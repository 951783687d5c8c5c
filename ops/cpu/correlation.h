// The one problem that the CPU's convolution algorithms solve. A forward pass
// is one correlation; a backward pass is one for each phase of the stride.

#ifndef FRCNN_OPS_CPU_CORRELATION_H_
#define FRCNN_OPS_CPU_CORRELATION_H_

#include <cstdint>

#include "frcnn/ops/extent.h"

namespace frcnn::cpu {

// Grid point g is at position g * step + origin.
struct Placement {
  Extent step = {1, 1, 1};
  Extent origin = {0, 0, 0};

  bool operator==(const Placement&) const = default;
};

// For each point of `grid`, in each image, a window of the source, zero outside
// it, is weighted and summed into one position of the result.
struct Correlation {
  Extent grid;
  Extent window;
  const float* source_data;
  Volume source;
  Placement source_placement;  // Of the window's first tap.
  Volume result;
  Placement result_placement;
  // Keeps Winograd's algorithm to its smallest tiles, which round least.
  bool precise = false;

  // As a matrix product, the problem is rows() x depth() x result.channels.
  int64_t rows() const { return source.count * grid.size(); }
  int64_t depth() const { return window.size() * source.channels; }
};

// Walks through the points of a grid, image after image.
struct GridPoint {
  GridPoint(const Extent& grid, int64_t index)
      : n(index / grid.size()),
        t(index / (grid.h * grid.w) % grid.t),
        y(index / grid.w % grid.h),
        x(index % grid.w) {}

  void Advance(const Extent& grid) {
    if (++x < grid.w) return;
    x = 0;
    if (++y < grid.h) return;
    y = 0;
    if (++t < grid.t) return;
    t = 0;
    ++n;
  }

  Extent Placed(const Placement& at) const {
    return {t * at.step.t + at.origin.t, y * at.step.h + at.origin.h,
            x * at.step.w + at.origin.w};
  }

  int64_t n;
  int64_t t;
  int64_t y;
  int64_t x;
};

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_CORRELATION_H_
