// Any correlation as a matrix product, its windows gathered a block at a time.

#ifndef FRCNN_OPS_CPU_DIRECT_CONV_H_
#define FRCNN_OPS_CPU_DIRECT_CONV_H_

#include "frcnn/ops/cpu/correlation.h"
#include "frcnn/ops/cpu/filter_matrix.h"
#include "frcnn/ops/cpu/gemm.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn::cpu {

void DirectCorrelate(const Correlation& problem, const FilterMatrix& filter,
                     const Epilogue& epilogue, float* result);

// The gradient, [outputs, depth], of a forward problem's weights. `scale` is
// the filter's, and may be null.
Tensor DirectWeightGradient(const Correlation& problem,
                            const float* result_gradient, const float* scale);

// The multiplications of either.
double DirectProducts(const Correlation& problem);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_DIRECT_CONV_H_
