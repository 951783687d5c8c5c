// Channels are contiguous, so each tap is a run of whole vectors. Samples that
// share a cell are merged first, which saves about half of the taps.

#include "frcnn/ops/cpu/roi_align.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <span>
#include <tuple>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/cpu/roi_taps.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/roi_align.h"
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

struct Pooling : RoiAlignProblem {
  // The view's packs are single floats.
  int64_t depth = pyramid.levels[0].packs;

  // The bins of one frame of one region.
  float* BinsOf(int64_t n, int64_t i, int frame) const {
    return pooled.As<float>() +
           Bins().At((n * rois.capacity + i) * rois.frames + frame, 0, 0);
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
    const MapView& map = pyramid.levels[level];
    const Axes axes = AxesOf(rois.At(n, i)[frame], level);
    taps.map = map.values.As<float>() + map.At(n * rois.frames + frame, 0, 0);
    taps.rows.Set(axes.rows, options.size, map.width * depth,
                  map.height * band.index / band.count,
                  map.height * (band.index + 1) / band.count);
    taps.columns.Set(axes.columns, options.size, depth, 0, map.width);
  }
};

}  // namespace

void cpu::RoiAlign(const RoiAlignProblem& problem) {
  const Pooling pooling = {problem};
  const BoxView& view = problem.rois;
  ParallelForRanges(view.images * view.capacity, kRoisPerTask,
                    [&](int64_t begin, int64_t end) {
                      RoiTaps taps;
                      for (int64_t row = begin; row < end; ++row) {
                        const int64_t n = row / view.capacity;
                        const int64_t i = row % view.capacity;
                        for (int t = 0; t < view.frames; ++t) {
                          float* bins = pooling.BinsOf(n, i, t);
                          if (i < view.Count(n)) {
                            pooling.FindTaps(n, i, t, Band(), taps);
                            HWY_DYNAMIC_DISPATCH(PoolRoi)(taps, pooling.depth,
                                                          bins);
                          } else {
                            std::fill(bins, pooling.BinsOf(n, i, t + 1), 0);
                          }
                        }
                      }
                    });
}

void cpu::RoiAlignBackward(const RoiAlignProblem& problem) {
  const Pooling pooling = {problem};
  const BoxView& view = problem.rois;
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
      pooling.FindTaps(n, i, t, {task % bands, bands}, taps);
      HWY_DYNAMIC_DISPATCH(SpreadRoi)(taps, pooling.depth,
                                      pooling.BinsOf(n, i, t));
    }
  });
}

}  // namespace frcnn
#endif  // HWY_ONCE
