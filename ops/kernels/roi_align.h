// Where RoIAlign samples, and its passes on a device. A bin's weight on a cell
// is the product of one weight for each axis, so the axes are described apart.

#ifndef FRCNN_OPS_KERNELS_ROI_ALIGN_H_
#define FRCNN_OPS_KERNELS_ROI_ALIGN_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/activations.h"
#include "frcnn/ops/kernels/team.h"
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

  // Whether a tap may fall in cells [first, last].
  FRCNN_HOST_DEVICE bool Reaches(int first_bin, int bins, int first,
                                 int last) const {
    const float a = start_ + first_bin * bin_;
    const float b = a + bins * bin_;
    // A tap is within a cell of its sample; the rest covers rounding.
    constexpr float kReach = 1.01f;
    return samples_ > 0 && Greater(a, b) >= first - kReach &&
           Lesser(a, b) <= last + kReach;
  }

  // The sum of `bin`'s taps on `cell`.
  FRCNN_HOST_DEVICE float Weight(int bin, int cell) const {
    float sum = 0;
    if (Reaches(bin, 1, cell, cell))
      ForEachTap(
          bin, [&](int tap, float weight) { sum += tap == cell ? weight : 0; });
    return sum;
  }

 private:
  // Bounds the work on an absurdly large region.
  static constexpr float kMaxSamples = 4096;

  int cells_;
  float start_;
  float bin_;
  int samples_ = 0;
};

// The checked arguments of both passes. In the backward one, `pyramid` and
// `pooled` are gradients.
struct RoiAlignProblem {
  struct Axes {
    RoiAxis rows;
    RoiAxis columns;
  };

  PyramidView pyramid;
  BoxView rois;
  RoiAlignOptions options;
  Activations pooled;

  FRCNN_HOST_DEVICE int Level(int64_t n, int64_t i) const {
    return options.pyramid.Level(Area(rois.At(n, i)), pyramid.count);
  }

  FRCNN_HOST_DEVICE Axes AxesOf(const Box& box, int level) const {
    const float stride = options.pyramid.Stride(level);
    const MapView& map = pyramid.levels[level];
    return {{box.y1, box.y2, stride, map.height, options},
            {box.x1, box.x2, stride, map.width, options}};
  }

  // As a map with one frame for each of every region's.
  FRCNN_HOST_DEVICE MapView Bins() const {
    return {pooled, options.size, options.size, pyramid.levels[0].packs};
  }
};

// An item is a pack of the result.
struct RoiAlignKernel : RoiAlignProblem {
  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const MapView::Place bin = Bins().PlaceOf(item);
    const int t = bin.frame % rois.frames;
    const int64_t n = bin.frame / rois.frames / rois.capacity;
    const int64_t i = bin.frame / rois.frames % rois.capacity;
    Pack sum;
    if (i < rois.Count(n)) {
      const int level = Level(n, i);
      const MapView& map = pyramid.levels[level];
      const Axes axes = AxesOf(rois.At(n, i)[t], level);
      axes.rows.ForEachTap(bin.y, [&](int y, float down) {
        axes.columns.ForEachTap(bin.x, [&](int x, float across) {
          sum = sum +
                map.values.Load(map.At(n * rois.frames + t, y, x) + bin.pack) *
                    (down * across);
        });
      });
    }
    pooled.Store(item, sum);
  }
};

// Each cell collects from the regions over it. That needs no atomics, repeats
// exactly, and rounds a bfloat16 once rather than for every region. An item is
// a tile of one frame of `level`, whose team first finds those regions.
struct RoiAlignBackwardKernel : RoiAlignProblem {
  static constexpr int kTeamSize = 256;
  static constexpr int kTile = 4;
  static constexpr int kWords = 32;

  struct Shared {
    // A bit for each of the regions that are looked at together.
    uint32_t near[kWords];
  };

  int level;

  FRCNN_HOST_DEVICE static int Tiles(int cells) {
    return (cells + kTile - 1) / kTile;
  }

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t item, const Team& team,
                                    Shared& shared) const {
    const MapView& map = pyramid.levels[level];
    const MapView::Place tile =
        MapView{{}, Tiles(map.height), Tiles(map.width), 1}.PlaceOf(item);
    const int top = tile.y * kTile;
    const int left = tile.x * kTile;
    const int64_t n = tile.frame / rois.frames;
    const int t = tile.frame % rois.frames;
    constexpr int kTogether = 32 * kWords;
    for (int64_t first = 0; first < rois.Count(n); first += kTogether) {
      const int64_t rest = rois.Count(n) - first;
      team.ForEach(kWords, [&](int64_t word) { shared.near[word] = 0; });
      const int found = SumOver<int>(
          team, rest < kTogether ? rest : kTogether, [&](int64_t i) {
            if (Level(n, first + i) != level) return 0;
            const Axes axes = AxesOf(rois.At(n, first + i)[t], level);
            if (!axes.rows.Reaches(0, options.size, top, top + kTile - 1) ||
                !axes.columns.Reaches(0, options.size, left, left + kTile - 1))
              return 0;
            AtomicOr(&shared.near[i / 32], 1u << i % 32);
            return 1;
          });
      if (found == 0) continue;
      team.ForEach(int64_t{map.packs} * kTile * kTile, [&](int64_t part) {
        MapView::Place at = MapView{{}, kTile, kTile, map.packs}.PlaceOf(part);
        at.y += top;
        at.x += left;
        if (at.y >= map.height || at.x >= map.width) return;
        Pack sum;
        for (int word = 0; word < kWords; ++word) {
          for (uint32_t bits = shared.near[word]; bits; bits &= bits - 1)
            sum =
                sum + Collect(n, first + (32 * word + LowestBit(bits)), t, at);
        }
        map.values.Add(map.At(tile.frame, at.y, at.x) + at.pack, sum);
      });
    }
  }

  // What frame `t` of region `i` sends to one pack of a cell.
  FRCNN_HOST_DEVICE Pack Collect(int64_t n, int64_t i, int t,
                                 const MapView::Place& at) const {
    const Axes axes = AxesOf(rois.At(n, i)[t], level);
    const int64_t frame = (n * rois.capacity + i) * rois.frames + t;
    Pack sum;
    for (int y = 0; y < options.size; ++y) {
      const float down = axes.rows.Weight(y, at.y);
      for (int x = 0; down != 0 && x < options.size; ++x) {
        const float across = axes.columns.Weight(x, at.x);
        if (across != 0)
          sum = sum +
                pooled.Load(Bins().At(frame, y, x) + at.pack) * (down * across);
      }
    }
    return sum;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_ROI_ALIGN_H_
