// The transforms of Winograd's F(4x4, 3x3), as in Lavin and Gray's "Fast
// Algorithms for Convolutional Neural Networks". A 4x4 tile of the result is
// A'[(G w G') * (B' x B)]A, where x is the 6x6 source under it and * multiplies
// point by point.
//
// Channel ranges start and end at multiples of kLine.

#ifndef FRCNN_OPS_CPU_WINOGRAD_TRANSFORMS_H_
#define FRCNN_OPS_CPU_WINOGRAD_TRANSFORMS_H_

#include <cstdint>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/cpu/correlation.h"
#include "frcnn/ops/cpu/filter_matrix.h"
#include "frcnn/ops/cpu/gemm.h"
#include "frcnn/ops/cpu/tasks.h"

namespace frcnn::cpu {

inline constexpr int64_t kPoints = 36;

// One matrix for each of the 36 points.
struct PointMatrices {
  PointMatrices(int64_t rows, int64_t stride, float* memory = nullptr)
      : data(memory),
        row_stride(stride),
        point_stride(PaddedStride(rows * stride)) {}

  int64_t floats() const { return kPoints * point_stride; }
  float* operator[](int64_t point) const { return data + point * point_stride; }
  // The same layout, starting at `memory`.
  PointMatrices At(float* memory) const {
    PointMatrices moved = *this;
    moved.data = memory;
    return moved;
  }

  float* data;
  int64_t row_stride;
  int64_t point_stride;
};

// The tiles that cover one image or clip of the result.
inline Extent TileGrid(const Correlation& problem) {
  return {problem.grid.t, CeilDiv(problem.grid.h, 4),
          CeilDiv(problem.grid.w, 4)};
}

// B' x B: a row for each tile, and a column for each (frame of the window,
// source channel) in `columns`.
void TransformSource(const Correlation& problem, Range tiles, Range columns,
                     const PointMatrices& to);

// G w G' for one panel: a row for each (frame of the window, source channel).
void TransformFilter(const Correlation& problem, const FilterMatrix& filter,
                     int64_t first_column, const PointMatrices& to);

// A' m A and the epilogue, from a row for each tile.
void TransformResult(const Correlation& problem, Range tiles, Range channels,
                     const PointMatrices& from, const Epilogue& epilogue,
                     float* result);

// A g A', the adjoint of TransformResult.
void TransformResultGradient(const Correlation& problem, Range tiles,
                             Range channels, const float* gradient,
                             const PointMatrices& to);

// G' u G, the adjoint of TransformFilter, from a row for each output into a
// gradient of [outputs, frames, 3, 3, source channels].
void TransformFilterGradient(const Correlation& problem, Range outputs,
                             Range columns, const PointMatrices& from,
                             const float* scale, float* gradient);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_WINOGRAD_TRANSFORMS_H_
