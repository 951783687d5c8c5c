// A correlation's source as a matrix of rows() x depth(), a window to a row.

#ifndef FRCNN_OPS_CPU_WINDOWS_H_
#define FRCNN_OPS_CPU_WINDOWS_H_

#include <cstdint>

#include "frcnn/ops/cpu/correlation.h"
#include "frcnn/ops/cpu/gemm.h"
#include "frcnn/ops/cpu/tasks.h"

namespace frcnn::cpu {

// Whether the source already is that matrix.
bool IsPointwise(const Correlation& problem);

// Copies a block of it.
void GatherWindows(const Correlation& problem, Range rows, Range columns,
                   float* block, int64_t stride);

// The source of a block, if the problem is pointwise.
Upcoming SourceOf(const Correlation& problem, Range rows, Range columns);

// The adjoint of gathering: adds up all of such a matrix, which is dense, into
// an array like the source. Of the epilogue, it applies `gate`, and an `addend`
// that is `sums` itself.
void SumWindows(const Correlation& problem, const float* windows,
                const Epilogue& epilogue, float* sums);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_WINDOWS_H_
