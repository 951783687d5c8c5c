// The transforms of Winograd's F(m x m, 3x3). A tile of the result is
// A'[(G w G') * (B' x B)]A, where x is the square of m + 2 under it and *
// multiplies point by point.
//
// Channel ranges start and end at multiples of kLine.

#ifndef FRCNN_OPS_CPU_WINOGRAD_TRANSFORMS_H_
#define FRCNN_OPS_CPU_WINOGRAD_TRANSFORMS_H_

#include <cstdint>

#include "frcnn/ops/cpu/filter_matrix.h"
#include "frcnn/ops/cpu/gemm.h"
#include "frcnn/ops/cpu/tasks.h"
#include "frcnn/ops/cpu/winograd_tiles.h"

namespace frcnn::cpu {

// B' x B: a row for each tile, and a column for each (frame of the window,
// source channel) in `columns`.
void TransformSource(const TiledCorrelation& problem, Range tiles,
                     Range columns, const PointMatrices& to);

// Packs `rows` of one panel of the filter as nine matrices, one for each tap. A
// row is a (frame of the window, source channel).
void PackTaps(const TiledCorrelation& problem, const FilterMatrix& filter,
              Range rows, int64_t first_column, const PointMatrices& taps);

// Row `y` of the points of G w G', for `rows` rows of `taps`.
void TransformTaps(const TiledCorrelation& problem, const PointMatrices& taps,
                   int64_t rows, int y, const PointMatrices& to);

// A' m A and the epilogue, from a row for each tile.
void TransformResult(const TiledCorrelation& problem, Range tiles,
                     Range channels, const PointMatrices& from,
                     const Epilogue& epilogue, float* result);

// A g A', the adjoint of TransformResult.
void TransformResultGradient(const TiledCorrelation& problem, Range tiles,
                             Range channels, const float* gradient,
                             const PointMatrices& to);

// G' u G, the adjoint of TransformTaps, from a row for each output. It sets or
// adds to a gradient of [outputs, frames, 3, 3, source channels].
void TransformFilterGradient(const TiledCorrelation& problem, Range outputs,
                             Range columns, const PointMatrices& from,
                             const float* scale, bool add, float* gradient);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_WINOGRAD_TRANSFORMS_H_
