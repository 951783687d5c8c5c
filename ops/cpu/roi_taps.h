// The cells that each bin of a region reads, worked out once for all channels.

#ifndef FRCNN_OPS_CPU_ROI_TAPS_H_
#define FRCNN_OPS_CPU_ROI_TAPS_H_

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "frcnn/ops/kernels/roi_align.h"

namespace frcnn {

class AxisTaps {
 public:
  struct Tap {
    // In floats, from the start of the map.
    int64_t offset;
    float weight;
  };

  // `cell_stride` is the floats from one cell of this axis to the next. Only
  // cells [begin, end) are kept.
  void Set(const RoiAxis& axis, int bins, int64_t cell_stride, int64_t begin,
           int64_t end) {
    taps_.clear();
    starts_.assign(1, 0);
    for (int bin = 0; bin < bins; ++bin) {
      axis.ForEachTap(bin, [&](int cell, float weight) {
        if (cell >= begin && cell < end) Add(cell * cell_stride, weight);
      });
      starts_.push_back(std::ssize(taps_));
    }
  }

  int bins() const { return std::ssize(starts_) - 1; }

  std::span<const Tap> Of(int bin) const {
    return {taps_.data() + starts_[bin], taps_.data() + starts_[bin + 1]};
  }

 private:
  // Samples come in order, so only the bin's last two taps can have this cell.
  void Add(int64_t offset, float weight) {
    for (int64_t i = std::max(starts_.back(), std::ssize(taps_) - 2);
         i < std::ssize(taps_); ++i) {
      if (taps_[i].offset == offset) {
        taps_[i].weight += weight;
        return;
      }
    }
    taps_.push_back({offset, weight});
  }

  std::vector<Tap> taps_;
  std::vector<int64_t> starts_;
};

struct RoiTaps {
  // The level, image and frame that the region lies on.
  float* map = nullptr;
  AxisTaps rows;
  AxisTaps columns;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_CPU_ROI_TAPS_H_
