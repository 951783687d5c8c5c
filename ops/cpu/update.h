// ../kernels/update.h, in vectors.

#ifndef FRCNN_OPS_CPU_UPDATE_H_
#define FRCNN_OPS_CPU_UPDATE_H_

#include <cstdint>

#include "frcnn/ops/kernels/update.h"

namespace frcnn::cpu {

// Of `weight` times each value.
float SumOfSquares(const float* values, int64_t count, float weight);

// On all threads. `scale` multiplies the gradient.
void Update(const SgdFormula& formula, float scale, const UpdatedArrays& x);
void Update(const AdamWFormula& formula, float scale, const UpdatedArrays& x);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_UPDATE_H_
