// Which level of a feature pyramid a region is pooled from.

#ifndef FRCNN_GEOMETRY_PYRAMID_H_
#define FRCNN_GEOMETRY_PYRAMID_H_

#include <cmath>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"

namespace frcnn {

// Level 0 is the finest, and each next level has twice the stride.
struct Pyramid {
  // Image pixels to a cell of level 0.
  float finest_stride = 4;
  // A square of `canonical_side` pixels is the smallest that is pooled from the
  // level of `canonical_stride` (equation 1 of the FPN paper).
  float canonical_side = 224;
  float canonical_stride = 16;

  FRCNN_HOST_DEVICE float Stride(int level) const {
    return finest_stride * (1 << level);
  }

  // In [0, levels), for any `area`.
  FRCNN_HOST_DEVICE int Level(float area, int levels) const {
    // The 1e-6 keeps a side of exactly a power of two from rounding down.
    const float log_stride =
        std::floor(std::log2(canonical_stride) +
                   std::log2(std::sqrt(area) / canonical_side) + 1e-6f);
    return static_cast<int>(
        Lesser(Greater(0, log_stride - std::log2(finest_stride)), levels - 1));
  }
};

}  // namespace frcnn

#endif  // FRCNN_GEOMETRY_PYRAMID_H_
