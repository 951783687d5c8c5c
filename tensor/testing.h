// Seeded tensors and comparisons, for tests and benchmarks.

#ifndef FRCNN_TENSOR_TESTING_H_
#define FRCNN_TENSOR_TESTING_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Normally distributed floats.
Tensor RandomTensor(Shape shape, uint64_t seed, float deviation = 1);

// |actual - expected| / |expected| in the L2 norm: 0 if they are equal, and
// infinite if their shapes differ or a value is not finite.
double RelativeError(const Tensor& actual, const Tensor& expected);

// The sum of a[i] * b[i].
double Dot(const Tensor& a, const Tensor& b);

// The gradient of `function`, which reads `x`, by central differences. `x` is
// changed in place and restored.
Tensor NumericGradient(const Tensor& x, absl::FunctionRef<double()> function,
                       float step = 1e-2f);

}  // namespace frcnn

#endif  // FRCNN_TENSOR_TESTING_H_
