// Channels are contiguous, so each tap is a run of whole vectors. Samples that
// share a cell are merged first, which saves about half of the taps.

#include "frcnn/ops/roi_align.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <span>
#include <tuple>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/cpu/roi_taps.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/internal/roi_align_logic.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/roi_align.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<float>;
using Taps = std::span<const AxisTaps::Tap>;

// kVectors whole vectors of channels or, if it is 0, the last `rest` channels.
template <int kVectors>
struct Channels {
  static constexpr int kCount = std::max(kVectors, 1);
  size_t rest = 0;

  HWY_INLINE hn::Vec<Tag> Load(const float* from, int i) const {
    return kVectors > 0 ? hn::LoadU(Tag(), from + i * hn::Lanes(Tag()))
                        : hn::LoadN(Tag(), from, rest);
  }
  HWY_INLINE void Store(hn::Vec<Tag> value, float* to, int i) const {
    if constexpr (kVectors > 0) {
      hn::StoreU(value, Tag(), to + i * hn::Lanes(Tag()));
    } else {
      hn::StoreN(value, Tag(), to, rest);
    }
  }
};

template <int kVectors>
HWY_INLINE void PoolBin(Channels<kVectors> channels, Taps rows, Taps columns,
                        const float* map, float* bin) {
  constexpr int kCount = Channels<kVectors>::kCount;
  hn::Vec<Tag> sums[kCount];
  HWY_UNROLL(8)
  for (int i = 0; i < kCount; ++i) sums[i] = hn::Zero(Tag());
  for (const AxisTaps::Tap& row : rows) {
    for (const AxisTaps::Tap& column : columns) {
      const auto weight = hn::Set(Tag(), row.weight * column.weight);
      const float* cell = map + row.offset + column.offset;
      HWY_UNROLL(8)
      for (int i = 0; i < kCount; ++i)
        sums[i] = hn::MulAdd(weight, channels.Load(cell, i), sums[i]);
    }
  }
  HWY_UNROLL(8)
  for (int i = 0; i < kCount; ++i) channels.Store(sums[i], bin, i);
}

template <int kVectors>
HWY_INLINE void SpreadBin(Channels<kVectors> channels, Taps rows, Taps columns,
                          float* map, const float* bin) {
  constexpr int kCount = Channels<kVectors>::kCount;
  hn::Vec<Tag> gradients[kCount];
  HWY_UNROLL(8)
  for (int i = 0; i < kCount; ++i) gradients[i] = channels.Load(bin, i);
  for (const AxisTaps::Tap& row : rows) {
    for (const AxisTaps::Tap& column : columns) {
      const auto weight = hn::Set(Tag(), row.weight * column.weight);
      float* cell = map + row.offset + column.offset;
      HWY_UNROLL(8)
      for (int i = 0; i < kCount; ++i) {
        channels.Store(hn::MulAdd(weight, gradients[i], channels.Load(cell, i)),
                       cell, i);
      }
    }
  }
}

// Calls `step(channels, rows, columns, channel, bin)` to cover all channels
// of the bins in row `y`.
template <typename Step>
HWY_INLINE void ForEachBin(const RoiTaps& taps, int y, int64_t depth,
                           const Step& step) {
  const int64_t lanes = hn::Lanes(Tag());
  const int size = taps.columns.bins();
  const Taps rows = taps.rows.Of(y);
  for (int x = 0; x < size; ++x) {
    const Taps columns = taps.columns.Of(x);
    const int bin = y * size + x;
    int64_t c = 0;
    for (; c + 8 * lanes <= depth; c += 8 * lanes)
      step(Channels<8>(), rows, columns, c, bin);
    for (; c + 2 * lanes <= depth; c += 2 * lanes)
      step(Channels<2>(), rows, columns, c, bin);
    for (; c < depth; c += lanes)
      step(Channels<0>(std::min(lanes, depth - c)), rows, columns, c, bin);
  }
}

void PoolRoi(const RoiTaps& taps, int64_t depth, float* bins) {
  const auto pool = [&](auto channels, Taps rows, Taps columns, int64_t c,
                        int bin) HWY_ATTR {
    PoolBin(channels, rows, columns, taps.map + c, bins + bin * depth + c);
  };
  for (int y = 0; y < taps.rows.bins(); ++y) ForEachBin(taps, y, depth, pool);
}

void SpreadRoi(const RoiTaps& taps, int64_t depth, const float* bins) {
  const auto spread = [&](auto channels, Taps rows, Taps columns, int64_t c,
                          int bin) HWY_ATTR {
    SpreadBin(channels, rows, columns, taps.map + c, bins + bin * depth + c);
  };
  for (int y = 0; y < taps.rows.bins(); ++y) {
    if (!taps.rows.Of(y).empty()) ForEachBin(taps, y, depth, spread);
  }
}

}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn {

HWY_EXPORT(PoolRoi);
HWY_EXPORT(SpreadRoi);

namespace {

constexpr int64_t kRoisPerTask = 16;

// Part `index` of a map that is cut into `count` bands of whole rows.
struct Band {
  int64_t index = 0;
  int64_t count = 1;
};

// The checked arguments that both passes have.
struct Pooling {
  std::span<const Tensor> levels;
  BoxView rois;
  RoiAlignOptions options;
  int64_t depth;

  static absl::StatusOr<Pooling> Create(std::span<const Tensor> levels,
                                        const BoxSets& rois,
                                        const RoiAlignOptions& options) {
    FRCNN_ASSIGN_OR_RETURN(const BoxView view, ViewBoxes(rois, "rois"));
    FRCNN_REQUIRE(options.size > 0 && options.sampling_ratio >= 0 &&
                      options.pyramid.finest_stride > 0,
                  "RoIAlign's size and stride must be positive, and its "
                  "sampling ratio at least 0");
    FRCNN_REQUIRE(!levels.empty() && levels[0].rank() > 0,
                  "RoIAlign needs a feature map");
    const int64_t depth = levels[0].dim(-1);
    Shape shape = {view.images, kAnyLength, kAnyLength, depth};
    if (levels[0].rank() == 5 || view.frames > 1)
      shape.insert(shape.begin() + 1, view.frames);
    for (const Tensor& level : levels) {
      FRCNN_RETURN_IF_ERROR(RequireShape(level, "each feature map", shape));
      FRCNN_REQUIRE(level.dim(-3) > 0 && level.dim(-2) > 0,
                    "a feature map has no cells");
    }
    return Pooling{levels, view, options, depth};
  }

  Shape PooledShape() const {
    Shape shape = {rois.images * rois.capacity, options.size, options.size,
                   depth};
    if (levels[0].rank() == 5) shape.insert(shape.begin() + 1, rois.frames);
    return shape;
  }

  // The floats pooled for one frame of one region.
  int64_t PooledSize() const { return depth * options.size * options.size; }

  int Level(int64_t n, int64_t i) const {
    return options.pyramid.Level(Area(rois.At(n, i)), std::ssize(levels));
  }

  // Image n's regions, with neighbours together so that they share the cache.
  std::vector<int64_t> ByPlace(int64_t n) const {
    constexpr float kRowsPerSweep = 24;
    std::vector<std::tuple<int, float, float, int64_t>> places(rois.Count(n));
    for (int64_t i = 0; i < rois.Count(n); ++i) {
      const int level = Level(n, i);
      const Box& box = rois.At(n, i)[0];
      const float y = (box.y1 + box.y2) / 2 / options.pyramid.Stride(level);
      // Greater turns a NaN, which cannot be sorted, into 0.
      places[i] = {level, Greater(0, std::floor(y / kRowsPerSweep)),
                   Greater(0, box.x1 + box.x2), i};
    }
    std::ranges::sort(places);
    std::vector<int64_t> order(places.size());
    std::ranges::copy(std::views::elements<3>(places), order.begin());
    return order;
  }

  // Leaves out the taps that are not in `band`.
  void FindTaps(int64_t n, int64_t i, int frame, Band band,
                RoiTaps& taps) const {
    const int level = Level(n, i);
    const float stride = options.pyramid.Stride(level);
    const int64_t height = levels[level].dim(-3);
    const int64_t width = levels[level].dim(-2);
    const Box& box = rois.At(n, i)[frame];
    taps.map = levels[level].data<float>() +
               (n * rois.frames + frame) * height * width * depth;
    taps.rows.Set(RoiAxis(box.y1, box.y2, stride, height, options),
                  options.size, width * depth, height * band.index / band.count,
                  height * (band.index + 1) / band.count);
    taps.columns.Set(RoiAxis(box.x1, box.x2, stride, width, options),
                     options.size, depth, 0, width);
  }
};

}  // namespace

absl::StatusOr<Tensor> RoiAlign(std::span<const Tensor> levels,
                                const BoxSets& rois,
                                const RoiAlignOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const Pooling pooling,
                         Pooling::Create(levels, rois, options));
  const BoxView& view = pooling.rois;
  Tensor pooled = Tensor::Empty(pooling.PooledShape());
  ParallelForRanges(
      view.images * view.capacity, kRoisPerTask,
      [&](int64_t begin, int64_t end) {
        RoiTaps taps;
        for (int64_t row = begin; row < end; ++row) {
          const int64_t n = row / view.capacity;
          const int64_t i = row % view.capacity;
          for (int t = 0; t < view.frames; ++t) {
            float* bins = pooled.data<float>() +
                          (row * view.frames + t) * pooling.PooledSize();
            if (i < view.Count(n)) {
              pooling.FindTaps(n, i, t, Band(), taps);
              HWY_DYNAMIC_DISPATCH(PoolRoi)(taps, pooling.depth, bins);
            } else {
              std::fill_n(bins, pooling.PooledSize(), 0);
            }
          }
        }
      });
  return pooled;
}

absl::Status RoiAlignBackward(const Tensor& gradient, const BoxSets& rois,
                              const RoiAlignOptions& options,
                              std::span<const Tensor> level_gradients) {
  FRCNN_ASSIGN_OR_RETURN(const Pooling pooling,
                         Pooling::Create(level_gradients, rois, options));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(gradient, "gradient", pooling.PooledShape()));
  if (gradient.size() == 0) return absl::OkStatus();
  const BoxView& view = pooling.rois;

  // A task owns a band of one frame's maps and takes the regions in a fixed
  // order, so it needs no atomics and the sums do not depend on the cuts. Tasks
  // that split the channels instead would contend for neighbouring cache lines.
  const int64_t maps = view.images * view.frames;
  const int64_t bands = ThreadCount() / std::gcd(maps, ThreadCount());
  ParallelFor(maps * bands, [&](int64_t task) {
    const int64_t n = task / bands / view.frames;
    const int t = task / bands % view.frames;
    RoiTaps taps;
    for (const int64_t i : pooling.ByPlace(n)) {
      const float* bins =
          gradient.data<float>() +
          ((n * view.capacity + i) * view.frames + t) * pooling.PooledSize();
      pooling.FindTaps(n, i, t, {task % bands, bands}, taps);
      HWY_DYNAMIC_DISPATCH(SpreadRoi)(taps, pooling.depth, bins);
    }
  });
  return absl::OkStatus();
}

}  // namespace frcnn
#endif  // HWY_ONCE
