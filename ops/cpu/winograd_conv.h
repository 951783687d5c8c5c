// 3x3 correlations as a matrix product for each point of Winograd's transforms.
// A window of several frames is one product with the frames' channels side by
// side.

#ifndef FRCNN_OPS_CPU_WINOGRAD_CONV_H_
#define FRCNN_OPS_CPU_WINOGRAD_CONV_H_

#include "frcnn/ops/cpu/correlation.h"
#include "frcnn/ops/cpu/filter_matrix.h"
#include "frcnn/ops/cpu/gemm.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn::cpu {

// Whether the functions below, which mirror direct_conv.h, can solve `problem`.
bool SuitsWinograd(const Correlation& problem);

// Whether they are then the faster, as on all but the smallest maps.
bool GainsFromWinograd(const Correlation& problem);

void WinogradCorrelate(const Correlation& problem, const FilterMatrix& filter,
                       const Epilogue& epilogue, float* result);

Tensor WinogradWeightGradient(const Correlation& problem,
                              const float* result_gradient, const float* scale);

double WinogradProducts(const Correlation& problem);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_WINOGRAD_CONV_H_
