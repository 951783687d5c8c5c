// Comparisons with the recorded outputs of other programs.

#ifndef FRCNN_OPS_GOLDEN_TESTING_H_
#define FRCNN_OPS_GOLDEN_TESTING_H_

#include <cmath>
#include <cstdint>
#include <vector>

#include "frcnn/tensor/tensor.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"

namespace frcnn {

// From {"shape": [...], "values": [...]}.
inline Tensor GoldenTensor(const nlohmann::json& array) {
  return Tensor::Of(array["shape"].get<Shape>(),
                    array["values"].get<std::vector<float>>());
}

// Whether the shapes are equal, and no element is further off than `tolerance`.
inline testing::AssertionResult AllNear(const Tensor& actual,
                                        const Tensor& expected,
                                        double tolerance) {
  if (actual.shape() != expected.shape()) {
    return testing::AssertionFailure()
           << "the shape is " << ToString(actual.shape()) << ", not "
           << ToString(expected.shape());
  }
  const float* a = actual.data<float>();
  const float* b = expected.data<float>();
  for (int64_t i = 0; i < actual.size(); ++i) {
    if (!(std::abs(a[i] - b[i]) <= tolerance))
      return testing::AssertionFailure()
             << "element " << i << " is " << a[i] << ", not " << b[i];
  }
  return testing::AssertionSuccess();
}

}  // namespace frcnn

#endif  // FRCNN_OPS_GOLDEN_TESTING_H_
