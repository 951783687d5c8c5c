#include "frcnn/ops/update.h"

#include <cmath>

#include "frcnn/base/testing.h"
#include "frcnn/ops/simd_testing.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

constexpr int64_t kSize = 40003;

Tensor Scalar(float value) { return Tensor::Full({}, value); }

TEST(Update, FollowsThePublishedRulesWithClipping) {
  const Tensor gradient = RandomTensor({kSize}, 1);
  const double norm = std::sqrt(Dot(gradient, gradient));
  const Tensor start = RandomTensor({kSize}, 2);
  const Tensor by_sgd = start.Clone();
  const Tensor by_adam = start.Clone();
  for (int64_t i = 0; i < kSize; ++i) {
    const double g = gradient.data<float>()[i] * 50 / norm;
    float& sgd = by_sgd.data<float>()[i];
    float& adam = by_adam.data<float>()[i];
    double velocity = 0;
    double m = 0;
    double v = 0;
    for (int t = 1; t <= 3; ++t) {
      velocity = 0.8 * velocity + g + 0.2 * sgd;
      sgd -= 0.1 * velocity;
      m = 0.9 * m + 0.1 * g;
      v = 0.99 * v + 0.01 * g * g;
      adam -= 0.1 *
              (0.2 * adam + m / (1 - std::pow(0.9, t)) /
                                (std::sqrt(v / (1 - std::pow(0.99, t))) + 0.1));
    }
  }
  ForEachSimdTarget([&] {
    const Tensor state = Tensor::Zeros({3, kSize});
    const Tensor sgd = start.Clone();
    const Tensor adam = start.Clone();
    const Tensor halves[] = {gradient.Slice(0, 7), gradient.Slice(7, kSize)};
    for (int t = 1; t <= 3; ++t) {
      const UpdateStep step = {Scalar(0.1), Scalar(t),
                               GradientNorm(halves, {}).value(), 50};
      ASSERT_OK(SgdUpdate({0.8, 0.2}, step, {{{sgd, gradient, {state[0]}}}}));
      ASSERT_OK(AdamWUpdate({0.9, 0.99, 0.1, 0.2}, step,
                            {{{adam, gradient, {state[1], state[2]}}}}));
    }
    EXPECT_LT(RelativeError(sgd, by_sgd), 1e-5);
    EXPECT_LT(RelativeError(adam, by_adam), 1e-5);
  });
}

TEST(Update, ChangesNothingAfterANonFiniteLossOrGradient) {
  const Tensor good[] = {Scalar(1)};
  const Tensor bad[] = {Scalar(INFINITY)};
  for (const Tensor& norm :
       {GradientNorm(good, bad).value(), GradientNorm(bad, good).value()}) {
    const Tensor weight = Scalar(3);
    const Tensor velocity = Scalar(2);
    ASSERT_OK(SgdUpdate({}, {Scalar(1), Scalar(1), norm},
                        {{{weight, good[0], {velocity}}}}));
    EXPECT_EQ(*weight.data<float>(), 3);
    EXPECT_EQ(*velocity.data<float>(), 2);
  }
}

}  // namespace
}  // namespace frcnn
