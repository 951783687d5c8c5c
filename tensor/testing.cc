#include "frcnn/tensor/testing.h"

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/log/check.h"
#include "frcnn/base/random.h"

namespace frcnn {

Tensor RandomTensor(Shape shape, uint64_t seed, float deviation) {
  Tensor tensor = Tensor::Empty(std::move(shape));
  const RandomKey key = RandomKey(seed).Fork(0);
  uint64_t index = 0;
  for (float& value : tensor.values<float>())
    value = deviation * key.Normal(index++);
  return tensor;
}

double RelativeError(const Tensor& actual, const Tensor& expected) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (!actual.defined() || actual.shape() != expected.shape()) return kInfinity;
  const float* a = actual.data<float>();
  const float* b = expected.data<float>();
  double squares = 0;
  for (int64_t i = 0; i < actual.size(); ++i)
    squares += std::pow(double{a[i]} - b[i], 2);
  if (!std::isfinite(squares)) return kInfinity;
  return squares == 0 ? 0 : std::sqrt(squares / Dot(expected, expected));
}

double Dot(const Tensor& a, const Tensor& b) {
  CHECK_EQ(a.size(), b.size());
  return std::inner_product(a.data<float>(), a.data<float>() + a.size(),
                            b.data<float>(), 0.0, std::plus<>(),
                            std::multiplies<double>());
}

Tensor NumericGradient(const Tensor& x, absl::FunctionRef<double()> function,
                       float step) {
  Tensor gradient = Tensor::Empty(x.shape());
  float* slope = gradient.data<float>();
  for (float& value : x.values<float>()) {
    const float saved = value;
    value = saved + step;
    const double above = function();
    value = saved - step;
    *slope++ = (above - function()) / (2 * step);
    value = saved;
  }
  return gradient;
}

}  // namespace frcnn
