// Where RoIAlign samples. A bin's weight on a cell is the product of one weight
// for each axis, so the axes are described apart.

#ifndef FRCNN_OPS_INTERNAL_ROI_ALIGN_LOGIC_H_
#define FRCNN_OPS_INTERNAL_ROI_ALIGN_LOGIC_H_

#include <cmath>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/ops/roi_align.h"

namespace frcnn {

// One side of a region, on a map that has `cells` cells along it.
class RoiAxis {
 public:
  // `low` and `high` are in image pixels.
  FRCNN_HOST_DEVICE RoiAxis(float low, float high, float stride, int cells,
                            const RoiAlignOptions& options)
      : cells_(cells) {
    const float offset = options.aligned ? 0.5f : 0;
    start_ = low / stride - offset;
    const float length = high / stride - offset - start_;
    bin_ = (options.aligned ? length : Greater(length, 1)) / options.size;
    if (!std::isfinite(length)) return;
    samples_ = options.sampling_ratio > 0
                   ? options.sampling_ratio
                   : static_cast<int>(
                         Lesser(Greater(std::ceil(bin_), 0), kMaxSamples));
  }

  // Calls `visit(cell, weight)` for both cells of each sample of `bin` that is
  // on the map.
  template <typename Visit>
  FRCNN_HOST_DEVICE void ForEachTap(int bin, Visit visit) const {
    for (int i = 0; i < samples_; ++i) {
      const float position = start_ + bin * bin_ + (i + 0.5f) * bin_ / samples_;
      if (!(position >= -1 && position <= cells_)) continue;
      const float clamped = Lesser(Greater(position, 0), cells_ - 1);
      const int cell = static_cast<int>(clamped);
      const float fraction = clamped - cell;
      visit(cell, (1 - fraction) / samples_);
      if (fraction > 0) visit(cell + 1, fraction / samples_);
    }
  }

 private:
  // Bounds the work on an absurdly large region.
  static constexpr float kMaxSamples = 4096;

  int cells_;
  float start_;
  float bin_;
  int samples_ = 0;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_INTERNAL_ROI_ALIGN_LOGIC_H_
