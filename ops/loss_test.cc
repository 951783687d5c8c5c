#include "frcnn/ops/loss.h"

#include <cmath>

#include "frcnn/base/testing.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

Tensor Scalar(float value) { return Tensor::Full({}, value); }

double Value(const absl::StatusOr<Loss>& loss) {
  return *loss.value().value.data<float>();
}

TEST(Loss, GivesTheValuesOfTheFormulas) {
  const Tensor labels = Tensor::Of<int32_t>({3}, {1, 0, -1});
  const Tensor count = CountLabelled(labels).value();
  EXPECT_NEAR(Value(SigmoidCrossEntropy(Tensor::Of<float>({3, 1}, {0, 200, 9}),
                                        labels, count)),
              (std::log(2) + 200) / 2, 1e-4);
  EXPECT_NEAR(
      Value(SoftmaxCrossEntropy(
          Tensor::Of<float>({3, 2}, {500, 500, 0, 1, 7, 9}), labels, count)),
      (std::log(2) + std::log(1 + std::exp(1))) / 2, 1e-6);
  const Tensor errors = Tensor::Of<float>({2, 2}, {0.125, -3, 5, 5});
  const Tensor zeros = Tensor::Zeros({2, 2});
  const Tensor first_row = Tensor::Of<float>({2, 1}, {1, 0});
  EXPECT_NEAR(Value(SmoothL1(errors, zeros, {.outside = first_row}, 2, count)),
              (0.03125 + 2.875) / 2, 1e-6);
  EXPECT_NEAR(
      Value(SmoothL1(errors, zeros,
                     {Tensor::Of<float>({2, 2}, {4, 0, 1, 1}), first_row}, 1,
                     count)),
      0.125 / 2, 1e-6);
  EXPECT_NEAR(Value(SmoothL1(errors, zeros, {}, INFINITY, count)), 13.125 / 2,
              1e-6);
}

TEST(Loss, PassesGradientChecks) {
  const Tensor labels = Tensor::Of<int32_t>({5}, {1, 0, -1, 3, 1});
  const auto check = [&](const Tensor& x, auto loss) {
    EXPECT_LT(RelativeError(loss().value().gradient,
                            NumericGradient(x, [&] { return Value(loss()); })),
              2e-3);
  };
  const Tensor one = RandomTensor({5, 1}, 1);
  const Tensor four = RandomTensor({5, 4}, 2);
  check(one, [&] { return SigmoidCrossEntropy(one, labels, Scalar(4)); });
  check(four, [&] { return SoftmaxCrossEntropy(four, labels, Scalar(4)); });
  check(four, [&] {
    return SmoothL1(four, RandomTensor({5, 4}, 3),
                    {RandomTensor({5, 4}, 4), RandomTensor({5, 2}, 5)}, 1.5,
                    Scalar(4));
  });
}

TEST(Loss, IsZeroWithNothingLabelled) {
  const Tensor labels = Tensor::Full<int32_t>({2}, -1);
  const auto loss = SoftmaxCrossEntropy(RandomTensor({2, 3}, 1), labels,
                                        CountLabelled(labels).value());
  EXPECT_EQ(Value(loss), 0);
  EXPECT_EQ(loss->gradient.ToVector<float>(), std::vector<float>(6));
}

}  // namespace
}  // namespace frcnn
