#include "frcnn/ops/cpu/winograd_transforms.h"

#include <algorithm>

#include "frcnn/ops/cpu/winograd_matrices.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/winograd_transforms.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

#ifndef FRCNN_OPS_CPU_TILE_TRANSFORMS_DEFINED_
#define FRCNN_OPS_CPU_TILE_TRANSFORMS_DEFINED_
namespace frcnn::cpu {

// For one side of tile and one instruction set.
struct TileTransforms {
  using ToPoints = void(const TiledCorrelation&, const float*, const Volume&,
                        const Extent&, Range, Range, PointMatrices);
  ToPoints* source;
  ToPoints* result_gradient;
  void (*result)(const TiledCorrelation&, Range, Range, PointMatrices, Epilogue,
                 float*);
  void (*filter)(PointMatrices, int64_t, int, PointMatrices);
  void (*filter_gradient)(const TiledCorrelation&, Range, Range, PointMatrices,
                          const float*, bool, float*);
};

}  // namespace frcnn::cpu
#endif  // FRCNN_OPS_CPU_TILE_TRANSFORMS_DEFINED_

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

using cpu::Epilogue;
using cpu::GridPoint;
using cpu::kLine;
using cpu::PointMatrices;
using cpu::PointMatrix;
using cpu::Range;
using cpu::TiledCorrelation;

// The sum of weight(j) * x[j]. The weights are constants, so the compiler drops
// the terms of 0, and starts from a term of 1 where there is one.
template <int kCount, typename Weight>
HWY_INLINE Vector Combine(const Vector* x, Weight weight) {
  int first = 0;
#pragma GCC unroll 10
  for (int j = 0; j < kCount; ++j) {
    if (weight(j) == 1 || weight(first) == 0) first = j;
  }
  Vector sum = weight(first) == 1 ? x[first] : All(weight(first)) * x[first];
#pragma GCC unroll 10
  for (int j = 0; j < kCount; ++j) {
    if (j == first || weight(j) == 0) continue;
    sum = weight(j) == 1 ? sum + x[j] : hn::MulAdd(All(weight(j)), x[j], sum);
  }
  return sum;
}

// Multiplies a column by a matrix.
template <PointMatrix kMatrix>
struct Times {
  static constexpr int kIn = kMatrix.columns;
  static constexpr int kOut = kMatrix.points;

  static HWY_INLINE void Apply(const Vector* x, Vector* y) {
#pragma GCC unroll 10
    for (int i = 0; i < kOut; ++i) {
      const auto& row = kMatrix.rows[i];
      if (i >= kMatrix.paired_rows() || i % 2 == 0) {
        y[i] = Combine<kIn>(x, [&](int j) { return row[j]; });
        continue;
      }
      // One factor of the difference comes free with the last addition.
      double factor = 0;
#pragma GCC unroll 10
      for (int j = 0; j < kIn; ++j) factor = row[j] != 0 ? row[j] : factor;
      const Vector half =
          Combine<kIn>(x, [&](int j) { return row[j] / factor; });
      y[i] = hn::NegMulAdd(All(factor), half, y[i - 1]);
      y[i - 1] = hn::MulAdd(All(factor), half, y[i - 1]);
    }
  }
};

template <PointMatrix kMatrix>
struct TimesTransposed {
  static constexpr int kIn = kMatrix.points;
  static constexpr int kOut = kMatrix.columns;

  static HWY_INLINE void Apply(const Vector* x, Vector* y) {
    Vector folded[kIn];
#pragma GCC unroll 10
    for (int i = 0; i < kIn; ++i) {
      folded[i] = i >= kMatrix.paired_rows() ? x[i]
                  : i % 2 == 0               ? x[i] + x[i + 1]
                                             : x[i - 1] - x[i];
    }
#pragma GCC unroll 10
    for (int j = 0; j < kOut; ++j)
      y[j] = Combine<kIn>(folded, [&](int i) { return kMatrix.rows[i][j]; });
  }
};

// M s M', for the square s that load(y, x) gives, to store(y, x, value).
template <typename M, typename Load, typename Store>
HWY_INLINE void TransformSquare(Load load, Store store) {
  Vector half[M::kOut][M::kIn];
  Vector out[M::kOut];
#pragma GCC unroll 1
  for (int x = 0; x < M::kIn; ++x) {
    Vector column[M::kIn];
#pragma GCC unroll 10
    for (int y = 0; y < M::kIn; ++y) column[y] = load(y, x);
    M::Apply(column, out);
#pragma GCC unroll 10
    for (int y = 0; y < M::kOut; ++y) half[y][x] = out[y];
  }
#pragma GCC unroll 1
  for (int y = 0; y < M::kOut; ++y) {
    M::Apply(half[y], out);
#pragma GCC unroll 10
    for (int x = 0; x < M::kOut; ++x) store(y, x, out[x]);
  }
}

// The points' matrices are more streams than the hardware's prefetcher follows.
constexpr int64_t kPointsAhead = kLine;

HWY_INLINE Vector LoadPoint(const float* from) {
  __builtin_prefetch(from + kPointsAhead);
  return hn::LoadU(kFloats, from);
}

HWY_INLINE void StorePoint(Vector value, float* to) {
  __builtin_prefetch(to + kPointsAhead);
  hn::StoreU(value, kFloats, to);
}

// Where the pixels of a square start in a volume.
template <int kSide>
class Square {
 public:
  Square(const Volume& volume, int64_t n, const Extent& corner) {
    const auto within = [](int64_t i, int64_t size) {
      return i >= 0 && i < size;
    };
    for (int i = 0; i < kSide; ++i) {
      rows_[i] =
          within(corner.t, volume.extent.t) &&
                  within(corner.h + i, volume.extent.h)
              ? volume.Position(n, corner.t, corner.h + i, 0) * volume.channels
              : kOutside;
      columns_[i] = within(corner.w + i, volume.extent.w)
                        ? (corner.w + i) * volume.channels
                        : kOutside;
    }
  }

  // Negative outside the volume.
  int64_t Offset(int y, int x) const { return rows_[y] + columns_[x]; }

 private:
  static constexpr int64_t kOutside = -(int64_t{1} << 60);

  int64_t rows_[kSide];
  int64_t columns_[kSide];
};

// Transforms `channels` of the square of `data` at each of `tiles` moved by
// `origin`, zero outside, into a row of each point's matrix.
template <typename M>
HWY_NOINLINE HWY_FLATTEN void ToPoints(const TiledCorrelation& problem,
                                       const float* data, const Volume& volume,
                                       const Extent& origin, Range tiles,
                                       Range channels, PointMatrices to) {
  const Extent grid = problem.tile_grid();
  const int64_t next_tile = problem.side * volume.channels;
  GridPoint tile(grid, tiles.begin);
  for (int64_t i = 0; i < tiles.size(); ++i, tile.Advance(grid)) {
    const Square<M::kIn> square(volume, tile.n, problem.Corner(tile, origin));
    for (int64_t c = channels.begin; c < channels.end; c += kLanes) {
      float* row = to.At(0, i, c - channels.begin);
      TransformSquare<M>(
          [&](int y, int x) {
            if (square.Offset(y, x) < 0) return hn::Zero(kFloats);
            const float* from = data + square.Offset(y, x) + c;
            __builtin_prefetch(from + next_tile, /*rw=*/0, /*locality=*/2);
            return hn::LoadU(kFloats, from);
          },
          [&](int y, int x, Vector value) {
            StorePoint(value, row + (y * M::kOut + x) * to.point_stride());
          });
    }
  }
}

template <typename M>
HWY_NOINLINE HWY_FLATTEN void FromPoints(const TiledCorrelation& problem,
                                         Range tiles, Range channels,
                                         PointMatrices from, Epilogue epilogue,
                                         float* result) {
  const Extent grid = problem.tile_grid();
  const int64_t next_tile = problem.side * problem.result.channels;
  GridPoint tile(grid, tiles.begin);
  for (int64_t i = 0; i < tiles.size(); ++i, tile.Advance(grid)) {
    const Square<M::kOut> square(problem.result, tile.n,
                                 problem.Corner(tile, {0, 0, 0}));
    for (int64_t c = channels.begin; c < channels.end; c += kLanes) {
      const float* row = from.At(0, i, c - channels.begin);
      const Vector bias = epilogue.bias ? hn::LoadU(kFloats, epilogue.bias + c)
                                        : hn::Zero(kFloats);
      TransformSquare<M>(
          [&](int y, int x) {
            return LoadPoint(row + (y * M::kIn + x) * from.point_stride());
          },
          [&](int y, int x, Vector value) {
            if (square.Offset(y, x) < 0) return;
            const int64_t offset = square.Offset(y, x) + c;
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

template <PointMatrix kG>
HWY_NOINLINE HWY_FLATTEN void TapsToPoints(PointMatrices taps, int64_t rows,
                                           int y, PointMatrices to) {
  const PointMatrix::Row row = kG.RowOfPoint(y);
  const Vector down[] = {All(row[0]), All(row[1]), All(row[2])};
  const float* from = taps.At(0, 0, 0);
  float* first = to.At(0, 0, 0);
  for (int64_t i = 0; i < rows * taps.row_stride(); i += kLanes) {
    Vector half[3];
#pragma GCC unroll 3
    for (int x = 0; x < 3; ++x) {
      const auto tap = [&](int tap_y) {
        return hn::LoadU(kFloats,
                         from + (tap_y * 3 + x) * taps.point_stride() + i);
      };
      half[x] = hn::MulAdd(down[0], tap(0),
                           hn::MulAdd(down[1], tap(1), down[2] * tap(2)));
    }
    Vector out[kG.points];
    Times<kG>::Apply(half, out);
#pragma GCC unroll 10
    for (int x = 0; x < kG.points; ++x)
      hn::StoreU(out[x], kFloats, first + x * to.point_stride() + i);
  }
}

template <typename M>
HWY_NOINLINE HWY_FLATTEN void TapsFromPoints(const TiledCorrelation& problem,
                                             Range outputs, Range columns,
                                             PointMatrices from,
                                             const float* scale, bool add,
                                             float* gradient) {
  const int64_t channels = problem.source.channels;
  const int64_t depth = problem.depth();
  for (int64_t output = outputs.begin; output < outputs.end; ++output) {
    const Vector factor = All(scale ? scale[output] : 1);
    for (int64_t column = columns.begin; column < columns.end;
         column += kLanes) {
      const float* sums =
          from.At(0, output - outputs.begin, column - columns.begin);
      float* taps = gradient + output * depth +
                    column / channels * 9 * channels + column % channels;
      TransformSquare<M>(
          [&](int y, int x) {
            return hn::LoadU(kFloats,
                             sums + (y * M::kIn + x) * from.point_stride());
          },
          [&](int y, int x, Vector value) {
            float* to = taps + (y * 3 + x) * channels;
            __builtin_prefetch(to + 2 * depth, /*rw=*/0, /*locality=*/2);
            value *= factor;
            hn::StoreU(add ? value + hn::LoadU(kFloats, to) : value, kFloats,
                       to);
          });
    }
  }
}

// Each transform, for one side of tile.
template <int kSide>
constexpr cpu::TileTransforms kTransforms = {
    ToPoints<Times<cpu::SourceMatrix(kSide)>>,
    ToPoints<Times<cpu::ResultMatrix(kSide)>>,
    FromPoints<TimesTransposed<cpu::ResultMatrix(kSide)>>,
    TapsToPoints<cpu::TapMatrix(kSide)>,
    TapsFromPoints<TimesTransposed<cpu::TapMatrix(kSide)>>};

cpu::TileTransforms TransformsOfSide(int side) {
  constexpr cpu::TileTransforms kAll[] = {kTransforms<4>, kTransforms<5>,
                                          kTransforms<6>, kTransforms<7>};
  static_assert(std::size(kAll) ==
                cpu::kMostTileSide - cpu::kLeastTileSide + 1);
  return kAll[side - cpu::kLeastTileSide];
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn::cpu {

HWY_EXPORT(TransformsOfSide);

namespace {

TileTransforms TransformsOf(const TiledCorrelation& problem) {
  return HWY_DYNAMIC_DISPATCH(TransformsOfSide)(problem.side);
}

}  // namespace

void TransformSource(const TiledCorrelation& problem, Range tiles,
                     Range columns, const PointMatrices& to) {
  const int64_t channels = problem.source.channels;
  for (int64_t start = columns.begin / channels * channels; start < columns.end;
       start += channels) {
    const Range part = {std::max<int64_t>(columns.begin - start, 0),
                        std::min(columns.end - start, channels)};
    Extent origin = problem.source_placement.origin;
    origin.t += start / channels;
    TransformsOf(problem).source(
        problem, problem.source_data, problem.source, origin, tiles, part,
        to.From(0, 0, start + part.begin - columns.begin));
  }
}

void PackTaps(const TiledCorrelation& problem, const FilterMatrix& filter,
              Range rows, int64_t first_column, const PointMatrices& taps) {
  const int64_t channels = problem.source.channels;
  for (int64_t row = rows.begin, count = 0; row < rows.end; row += count) {
    count = std::min(rows.end - row, channels - row % channels);
    for (int64_t tap = 0; tap < 9; ++tap) {
      PackPanel(filter, problem.FilterRow(row, tap), count, first_column,
                taps.At(tap, row - rows.begin, 0));
    }
  }
}

void TransformTaps(const TiledCorrelation& problem, const PointMatrices& taps,
                   int64_t rows, int y, const PointMatrices& to) {
  TransformsOf(problem).filter(taps, rows, y, to);
}

void TransformResult(const TiledCorrelation& problem, Range tiles,
                     Range channels, const PointMatrices& from,
                     const Epilogue& epilogue, float* result) {
  TransformsOf(problem).result(problem, tiles, channels, from, epilogue,
                               result);
}

void TransformResultGradient(const TiledCorrelation& problem, Range tiles,
                             Range channels, const float* gradient,
                             const PointMatrices& to) {
  TransformsOf(problem).result_gradient(problem, gradient, problem.result,
                                        {0, 0, 0}, tiles, channels, to);
}

void TransformFilterGradient(const TiledCorrelation& problem, Range outputs,
                             Range columns, const PointMatrices& from,
                             const float* scale, bool add, float* gradient) {
  TransformsOf(problem).filter_gradient(problem, outputs, columns, from, scale,
                                        add, gradient);
}

}  // namespace frcnn::cpu
#endif  // HWY_ONCE
