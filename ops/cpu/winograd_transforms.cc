#include "frcnn/ops/cpu/winograd_transforms.h"

#include <algorithm>

#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/winograd_transforms.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

using cpu::Correlation;
using cpu::Epilogue;
using cpu::FilterMatrix;
using cpu::GridPoint;
using cpu::kLine;
using cpu::PaddedStride;
using cpu::Placement;
using cpu::PointMatrices;
using cpu::Range;

HWY_INLINE Vector Times(float factor, Vector x) {
  return hn::Set(kFloats, factor) * x;
}
HWY_INLINE Vector Fma(float factor, Vector x, Vector sum) {
  return hn::MulAdd(hn::Set(kFloats, factor), x, sum);
}

// The points besides 0 and infinity are kA, -kA, kB and -kB. They cost no more
// than the usual 1 and 2, and give less than half the rounding error.
constexpr float kA = 0.625f;
constexpr float kB = 1.5f;
constexpr float kAA = kA * kA;
constexpr float kBB = kB * kB;

// The reciprocals of Lagrange's denominators, at 0, kA and kB.
constexpr float kAtZero = 1 / (kAA * kBB);
constexpr float kAtA = 1 / (2 * kAA * (kAA - kBB));
constexpr float kAtB = 1 / (2 * kBB * (kBB - kAA));

// even + point * odd, and even - point * odd.
HWY_INLINE void AtBothSigns(float point, Vector even, Vector odd,
                            Vector* pair) {
  pair[0] = Fma(point, odd, even);
  pair[1] = Fma(-point, odd, even);
}

// Each of these multiplies a column by one of the matrices.

struct BTransposed {
  static constexpr int kIn = 6;
  static constexpr int kOut = 6;
  static HWY_INLINE void Apply(const Vector* x, Vector* y) {
    y[0] = Fma(kAA * kBB, x[0], Fma(-kAA - kBB, x[2], x[4]));
    AtBothSigns(kA, Fma(-kBB, x[2], x[4]), Fma(-kBB, x[1], x[3]), y + 1);
    AtBothSigns(kB, Fma(-kAA, x[2], x[4]), Fma(-kAA, x[1], x[3]), y + 3);
    y[5] = Fma(kAA * kBB, x[1], Fma(-kAA - kBB, x[3], x[5]));
  }
};

struct G {
  static constexpr int kIn = 3;
  static constexpr int kOut = 6;
  static HWY_INLINE void Apply(const Vector* x, Vector* y) {
    y[0] = Times(kAtZero, x[0]);
    AtBothSigns(kAtA * kA, Times(kAtA, Fma(kAA, x[2], x[0])), x[1], y + 1);
    AtBothSigns(kAtB * kB, Times(kAtB, Fma(kBB, x[2], x[0])), x[1], y + 3);
    y[5] = x[2];
  }
};

struct GTransposed {
  static constexpr int kIn = 6;
  static constexpr int kOut = 3;
  static HWY_INLINE void Apply(const Vector* x, Vector* y) {
    const Vector sum_a = Times(kAtA, x[1] + x[2]);
    const Vector sum_b = Times(kAtB, x[3] + x[4]);
    y[0] = Fma(kAtZero, x[0], sum_a + sum_b);
    y[1] = Fma(kAtA * kA, x[1] - x[2], Times(kAtB * kB, x[3] - x[4]));
    y[2] = Fma(kAA, sum_a, Fma(kBB, sum_b, x[5]));
  }
};

struct ATransposed {
  static constexpr int kIn = 6;
  static constexpr int kOut = 4;
  static HWY_INLINE void Apply(const Vector* x, Vector* y) {
    const Vector sum_a = x[1] + x[2];
    const Vector sum_b = x[3] + x[4];
    const Vector difference_a = x[1] - x[2];
    const Vector difference_b = x[3] - x[4];
    y[0] = x[0] + sum_a + sum_b;
    y[1] = Fma(kA, difference_a, Times(kB, difference_b));
    y[2] = Fma(kAA, sum_a, Times(kBB, sum_b));
    y[3] = Fma(kAA * kA, difference_a, Fma(kBB * kB, difference_b, x[5]));
  }
};

struct A {
  static constexpr int kIn = 4;
  static constexpr int kOut = 6;
  static HWY_INLINE void Apply(const Vector* x, Vector* y) {
    y[0] = x[0];
    AtBothSigns(kA, Fma(kAA, x[2], x[0]), Fma(kAA, x[3], x[1]), y + 1);
    AtBothSigns(kB, Fma(kBB, x[2], x[0]), Fma(kBB, x[3], x[1]), y + 3);
    y[5] = x[3];
  }
};

// M x M', where load(i) and store(i, value) number a square row by row.
template <typename M, typename Load, typename Store>
HWY_INLINE void TransformSquare(Load load, Store store) {
  Vector half[M::kOut][M::kIn];
  Vector out[M::kOut];
#pragma GCC unroll 6
  for (int x = 0; x < M::kIn; ++x) {
    Vector column[M::kIn];
#pragma GCC unroll 6
    for (int y = 0; y < M::kIn; ++y) column[y] = load(y * M::kIn + x);
    M::Apply(column, out);
#pragma GCC unroll 6
    for (int y = 0; y < M::kOut; ++y) half[y][x] = out[y];
  }
#pragma GCC unroll 6
  for (int y = 0; y < M::kOut; ++y) {
    M::Apply(half[y], out);
#pragma GCC unroll 6
    for (int x = 0; x < M::kOut; ++x) store(y * M::kOut + x, out[x]);
  }
}

constexpr int64_t kOutside = -1;

// Where each pixel of a square starts, or kOutside.
template <int kSide>
struct Square {
  Square(const Volume& volume, int64_t n, const Extent& corner) {
    const Extent& size = volume.extent;
    for (int64_t i = 0; i < int64_t{kSide} * kSide; ++i) {
      const int64_t y = corner.h + i / kSide;
      const int64_t x = corner.w + i % kSide;
      const bool inside = corner.t >= 0 && corner.t < size.t && y >= 0 &&
                          y < size.h && x >= 0 && x < size.w;
      offsets[i] = inside ? volume.Position(n, corner.t, y, x) * volume.channels
                          : kOutside;
    }
  }

  int64_t offsets[kSide * kSide];
};

// Transforms `channels` of a square of `data`, zero outside, into one row of
// each point's matrix.
template <typename M>
HWY_INLINE void ToPoints(const float* data, const Volume& volume, int64_t n,
                         const Extent& corner, Range channels, float* row,
                         int64_t point_stride) {
  const Square<M::kIn> square(volume, n, corner);
  const int64_t next_tile = 4 * volume.channels;
  for (int64_t c = channels.begin; c < channels.end;
       c += kLanes, row += kLanes) {
    TransformSquare<M>(
        [&](int i) {
          if (square.offsets[i] == kOutside) return hn::Zero(kFloats);
          const float* from = data + square.offsets[i] + c;
          if (i % M::kIn >= M::kIn - 4)
            __builtin_prefetch(from + next_tile, /*rw=*/0, /*locality=*/2);
          return hn::LoadU(kFloats, from);
        },
        [&](int point, Vector value) {
          hn::StoreU(value, kFloats, row + point * point_stride);
        });
  }
}

constexpr Placement kTilePlacement = {.step = {1, 4, 4}};

HWY_FLATTEN void TransformSourceImpl(const Correlation& problem, Range tiles,
                                     Range columns, const PointMatrices& to) {
  const Extent grid = TileGrid(problem);
  const int64_t channels = problem.source.channels;
  for (int64_t start = columns.begin / channels * channels; start < columns.end;
       start += channels) {
    const Range part = {std::max<int64_t>(columns.begin - start, 0),
                        std::min(columns.end - start, channels)};
    Placement placement = {kTilePlacement.step,
                           problem.source_placement.origin};
    placement.origin.t += start / channels;
    GridPoint tile(grid, tiles.begin);
    for (int64_t i = 0; i < tiles.size(); ++i, tile.Advance(grid)) {
      ToPoints<BTransposed>(
          problem.source_data, problem.source, tile.n, tile.Placed(placement),
          part,
          to.data + i * to.row_stride + start + part.begin - columns.begin,
          to.point_stride);
    }
  }
}

HWY_FLATTEN void TransformResultGradientImpl(const Correlation& problem,
                                             Range tiles, Range channels,
                                             const float* gradient,
                                             const PointMatrices& to) {
  const Extent grid = TileGrid(problem);
  GridPoint tile(grid, tiles.begin);
  for (int64_t i = 0; i < tiles.size(); ++i, tile.Advance(grid)) {
    ToPoints<A>(gradient, problem.result, tile.n, tile.Placed(kTilePlacement),
                channels, to.data + i * to.row_stride, to.point_stride);
  }
}

HWY_FLATTEN void TransformResultImpl(const Correlation& problem, Range tiles,
                                     Range channels, const PointMatrices& from,
                                     Epilogue epilogue, float* result) {
  const Extent grid = TileGrid(problem);
  const int64_t point_stride = from.point_stride;
  const int64_t next_tile = 4 * problem.result.channels;
  GridPoint tile(grid, tiles.begin);
  for (int64_t i = 0; i < tiles.size(); ++i, tile.Advance(grid)) {
    const Square<4> square(problem.result, tile.n, tile.Placed(kTilePlacement));
    const float* row = from.data + i * from.row_stride;
    for (int64_t c = channels.begin; c < channels.end;
         c += kLanes, row += kLanes) {
      const Vector bias = epilogue.bias ? hn::LoadU(kFloats, epilogue.bias + c)
                                        : hn::Zero(kFloats);
      TransformSquare<ATransposed>(
          [&](int point) {
            return hn::LoadU(kFloats, row + point * point_stride);
          },
          [&](int pixel, Vector value) {
            if (square.offsets[pixel] == kOutside) return;
            const int64_t offset = square.offsets[pixel] + c;
            const auto load = [&](const float* data) {
              __builtin_prefetch(data + offset + next_tile, /*rw=*/0,
                                 /*locality=*/2);
              return hn::LoadU(kFloats, data + offset);
            };
            value += bias;
            if (epilogue.addend) value += load(epilogue.addend);
            if (epilogue.relu) value = Relu(value);
            if (epilogue.gate) value = Gate(value, load(epilogue.gate));
            __builtin_prefetch(result + offset + next_tile, /*rw=*/0,
                               /*locality=*/2);
            hn::StoreU(value, kFloats, result + offset);
          });
    }
  }
}

HWY_FLATTEN void TransformFilterImpl(const Correlation& problem,
                                     const FilterMatrix& filter,
                                     int64_t first_column,
                                     const PointMatrices& to) {
  // A piece of each tap's panel, small enough for the L1 cache.
  constexpr int64_t kTapStride = PaddedStride(kLine * 64);
  HWY_ALIGN float taps[9 * kTapStride];
  const int64_t channels = problem.source.channels;
  const int64_t point_stride = to.point_stride;
  for (int64_t row = 0; row < problem.window.t * channels; row += kLine) {
    for (int64_t tap = 0; tap < 9; ++tap) {
      PackPanel(filter, (row / channels * 9 + tap) * channels + row % channels,
                kLine, first_column, taps + tap * kTapStride);
    }
    float* piece = to.data + row * to.row_stride;
    for (int64_t i = 0; i < kLine * to.row_stride; i += kLanes) {
      TransformSquare<G>(
          [&](int tap) {
            return hn::Load(kFloats, taps + tap * kTapStride + i);
          },
          [&](int point, Vector value) {
            hn::StoreU(value, kFloats, piece + point * point_stride + i);
          });
    }
  }
}

HWY_FLATTEN void TransformFilterGradientImpl(const Correlation& problem,
                                             Range outputs, Range columns,
                                             const PointMatrices& from,
                                             const float* scale,
                                             float* gradient) {
  const int64_t channels = problem.source.channels;
  const int64_t point_stride = from.point_stride;
  for (int64_t output = outputs.begin; output < outputs.end; ++output) {
    const float* row = from.data + (output - outputs.begin) * from.row_stride;
    const float factor = scale ? scale[output] : 1;
    for (int64_t column = columns.begin; column < columns.end;
         column += kLanes, row += kLanes) {
      float* to = gradient + output * problem.depth() +
                  column / channels * 9 * channels + column % channels;
      TransformSquare<GTransposed>(
          [&](int point) {
            return hn::LoadU(kFloats, row + point * point_stride);
          },
          [&](int tap, Vector value) {
            hn::StoreU(Times(factor, value), kFloats, to + tap * channels);
          });
    }
  }
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn::cpu {

HWY_EXPORT(TransformSourceImpl);
HWY_EXPORT(TransformFilterImpl);
HWY_EXPORT(TransformResultImpl);
HWY_EXPORT(TransformResultGradientImpl);
HWY_EXPORT(TransformFilterGradientImpl);

void TransformSource(const Correlation& problem, Range tiles, Range columns,
                     const PointMatrices& to) {
  HWY_DYNAMIC_DISPATCH(TransformSourceImpl)(problem, tiles, columns, to);
}

void TransformFilter(const Correlation& problem, const FilterMatrix& filter,
                     int64_t first_column, const PointMatrices& to) {
  HWY_DYNAMIC_DISPATCH(TransformFilterImpl)(problem, filter, first_column, to);
}

void TransformResult(const Correlation& problem, Range tiles, Range channels,
                     const PointMatrices& from, const Epilogue& epilogue,
                     float* result) {
  HWY_DYNAMIC_DISPATCH(TransformResultImpl)(problem, tiles, channels, from,
                                            epilogue, result);
}

void TransformResultGradient(const Correlation& problem, Range tiles,
                             Range channels, const float* gradient,
                             const PointMatrices& to) {
  HWY_DYNAMIC_DISPATCH(TransformResultGradientImpl)(problem, tiles, channels,
                                                    gradient, to);
}

void TransformFilterGradient(const Correlation& problem, Range outputs,
                             Range columns, const PointMatrices& from,
                             const float* scale, float* gradient) {
  HWY_DYNAMIC_DISPATCH(TransformFilterGradientImpl)(problem, outputs, columns,
                                                    from, scale, gradient);
}

}  // namespace frcnn::cpu
#endif  // HWY_ONCE
