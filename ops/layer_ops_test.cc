// The small ops between the convolutions.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/ops/dropout.h"
#include "frcnn/ops/elementwise.h"
#include "frcnn/ops/gather.h"
#include "frcnn/ops/log_odds.h"
#include "frcnn/ops/max_pool.h"
#include "frcnn/ops/mean_pool.h"
#include "frcnn/ops/response_norm.h"
#include "frcnn/ops/simd_testing.h"
#include "frcnn/ops/upsample.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

using Floats = std::vector<float>;

// 1, 2, 3, ...
Tensor Counting(const Shape& shape) {
  Tensor tensor = Tensor::Empty(shape);
  std::iota(tensor.data<float>(), tensor.data<float>() + tensor.size(), 1);
  return tensor;
}

TEST(Elementwise, MatchesPlainLoopsOnAnOddShape) {
  const Tensor a = RandomTensor({3, 1201, 19}, 1);
  const Tensor b = RandomTensor(a.shape(), 2);
  const Tensor sum = Tensor::Empty(a.shape());
  const Tensor gated = Tensor::Empty(a.shape());
  const Tensor channels = Tensor::Zeros({19});
  for (int64_t i = 0; i < a.size(); ++i) {
    sum.data<float>()[i] = a.data<float>()[i] + b.data<float>()[i];
    gated.data<float>()[i] = a.data<float>()[i] > 0 ? b.data<float>()[i] : 0;
    channels.data<float>()[i % 19] += a.data<float>()[i];
  }
  ForEachSimdTarget([&] {
    Tensor result = b.Clone();
    ASSERT_OK(AddInto(a, result));
    EXPECT_EQ(RelativeError(result, sum), 0);
    result = b.Clone();
    ASSERT_OK(ReluBackward(a, result));
    EXPECT_EQ(RelativeError(result, gated), 0);
    EXPECT_LT(RelativeError(SumPerChannel(a).value(), channels), 1e-5);
  });
  EXPECT_EQ(SumPerChannel(Tensor::Empty({0, 2})).value().ToVector<float>(),
            Floats({0, 0}));
}

TEST(FoldBatchNorm, GivesTheScaleAndShift) {
  const auto all = [](float value) { return Tensor::Full<float>({19}, value); };
  ForEachSimdTarget([&] {
    const Affine folded =
        FoldBatchNorm(all(6), all(1), all(5), all(3), 1).value();
    EXPECT_EQ(folded.scale.ToVector<float>(), Floats(19, 3));
    EXPECT_EQ(folded.shift.ToVector<float>(), Floats(19, -14));
  });
}

TEST(MaxPool, MatchesPlainLoopsAndPassesAGradientCheck) {
  constexpr int64_t kChannels = 35;
  const PoolWindow window = {.size = 3, .stride = 2, .padding = 1};
  // All negative, and further apart than the check's step.
  const Tensor input = Tensor::Empty({2, 3, 4, kChannels});
  for (int64_t i = 0; i < input.size(); ++i)
    input.data<float>()[i] = -1 - i * 331 % 853;
  const Tensor expected = Tensor::Full<float>({2, 2, 2, kChannels}, -1e9);
  for (int64_t i = 0; i < expected.size(); ++i) {
    const int64_t p = i / kChannels;
    for (int64_t q = p / 4 * 12; q < p / 4 * 12 + 12; ++q) {
      if (std::abs(q % 12 / 4 - p / 2 % 2 * 2) > 1 ||
          std::abs(q % 4 - p % 2 * 2) > 1)
        continue;
      float& best = expected.data<float>()[i];
      best = std::max(best, input.data<float>()[q * kChannels + i % kChannels]);
    }
  }
  const Tensor gradient = RandomTensor(expected.shape(), 1);
  const Tensor numeric = NumericGradient(
      input, [&] { return Dot(MaxPool(input, window).value(), gradient); },
      0.25);
  ForEachSimdTarget([&] {
    EXPECT_EQ(RelativeError(MaxPool(input, window).value(), expected), 0);
    const Tensor input_gradient = Tensor::Zeros(input.shape());
    ASSERT_OK(MaxPoolBackward(gradient, input, window, input_gradient));
    EXPECT_LT(RelativeError(input_gradient, numeric), 1e-5);
  });
}

TEST(MaxPool, GivesATieToTheFirstMaximum) {
  const Tensor gradient = Tensor::Full<float>({1, 2, 2, 1}, 10);
  ASSERT_OK(MaxPoolBackward(Counting({1, 1, 1, 1}),
                            Tensor::Of<float>({1, 2, 2, 1}, {0, 5, 5, 5}), {},
                            gradient));
  EXPECT_EQ(gradient.ToVector<float>(), Floats({10, 11, 10, 10}));
}

TEST(MaxPool, RoundsUpAsCaffeDoes) {
  EXPECT_EQ(MaxPool(Counting({1, 3, 3, 1}), {.round_up = true})
                .value()
                .ToVector<float>(),
            Floats({5, 6, 8, 9}));
  EXPECT_EQ(MaxPool(Counting({1, 1, 4, 1}), {.round_up = true})
                .value()
                .ToVector<float>(),
            Floats({2, 4}));
  EXPECT_EQ(MaxPool(Counting({1, 1, 4, 1}), {.size = 1, .round_up = true})
                .value()
                .ToVector<float>(),
            Floats({1, 3}));
}

// Checks `backward`, which adds to its second argument, against differences of
// `forward`.
template <typename Forward, typename Backward>
void ExpectGradient(const Tensor& input, Forward forward, Backward backward) {
  const Tensor gradient = RandomTensor(forward().value().shape(), 9);
  const Tensor input_gradient = Tensor::Zeros(input.shape());
  ASSERT_OK(backward(gradient, input_gradient));
  EXPECT_LT(RelativeError(
                input_gradient,
                NumericGradient(
                    input, [&] { return Dot(forward().value(), gradient); })),
            1e-3);
}

TEST(ResponseNorm, MatchesTheFormulaAndPassesAGradientCheck) {
  const ResponseNormOptions options = {.alpha = 2};
  const Tensor input = RandomTensor({3, 19}, 1);
  const Tensor expected = input.Clone();
  for (int i = 0; i < input.size(); ++i) {
    double squares = 0;
    for (int j = std::max(i - 2, i / 19 * 19);
         j <= std::min(i + 2, i / 19 * 19 + 18); ++j)
      squares += std::pow(input.data<float>()[j], 2);
    expected.data<float>()[i] /= std::pow(2 + 2 * squares / 5, 0.75);
  }
  ForEachSimdTarget([&] {
    EXPECT_LT(RelativeError(ResponseNorm(input, options).value(), expected),
              1e-6);
    ExpectGradient(
        input, [&] { return ResponseNorm(input, options); },
        [&](const Tensor& gradient, const Tensor& sum) {
          return ResponseNormBackward(gradient, input, options, sum);
        });
  });
}

TEST(MeanPool, AveragesAndPassesAGradientCheck) {
  const Tensor input = Counting({2, 1, 3, 2});
  EXPECT_EQ(MeanPool(input).value().ToVector<float>(), Floats({3, 4, 9, 10}));
  ExpectGradient(input, [&] { return MeanPool(input); }, MeanPoolBackward);
}

TEST(LogOdds, SubtractsTheBackgroundAndPassesAGradientCheck) {
  const Tensor logits = Tensor::Of<float>({2, 4}, {1, 2, 4, 8, 5, 0, 3, 0});
  EXPECT_EQ(LogOdds(logits).value().ToVector<float>(), Floats({3, 6, -2, 0}));
  ExpectGradient(logits, [&] { return LogOdds(logits); }, LogOddsBackward);
}

TEST(Dropout, DependsOnEachImagesKeyAndIsItsOwnBackwardPass) {
  const Tensor ones = Tensor::Full<float>({2, 4000}, 1);
  const Tensor keys = Tensor::Of<uint64_t>({2}, {7, 8});
  const Tensor kept = Dropout(ones, keys, {.rate = 0.75}).value();
  EXPECT_NEAR(std::ranges::count(kept.values<float>(), 4), 2000, 150);
  EXPECT_NEAR(std::ranges::count(kept.values<float>(), 0), 6000, 150);
  EXPECT_EQ(Dropout(ones[1], keys.Slice(1, 2), {.rate = 0.75})
                .value()
                .ToVector<float>(),
            kept[1].ToVector<float>());
  EXPECT_NE(kept[0].ToVector<float>(), kept[1].ToVector<float>());
  EXPECT_NE(
      Dropout(ones, keys, {.rate = 0.75, .layer = 1}).value().ToVector<float>(),
      kept.ToVector<float>());
  const Tensor input = RandomTensor({4, 3}, 1);
  ExpectGradient(
      input, [&] { return Dropout(input, keys, {}); },
      [&](const Tensor& gradient, const Tensor& sum) {
        return AddInto(Dropout(gradient, keys, {}).value(), sum);
      });
}

TEST(Upsample, CopiesTheNearestPixelAndPassesAGradientCheck) {
  EXPECT_EQ(Upsample(Counting({1, 2, 2, 1}), 3, 4).value().ToVector<float>(),
            Floats({1, 1, 2, 2, 1, 1, 2, 2, 3, 3, 4, 4}));
  const Tensor input = RandomTensor({2, 2, 3, 2, 5}, 1);
  const Tensor gradient = RandomTensor({2, 2, 5, 4, 5}, 2);
  const Tensor input_gradient = Tensor::Zeros(input.shape());
  ASSERT_OK(UpsampleBackward(gradient, input_gradient));
  EXPECT_LT(RelativeError(input_gradient,
                          NumericGradient(input,
                                          [&] {
                                            return Dot(
                                                Upsample(input, 5, 4).value(),
                                                gradient);
                                          })),
            1e-4);
}

TEST(GatherPatches, CutsAroundEachAnchor) {
  const Tensor levels[] = {Counting({1, 2, 3, 1}), Counting({1, 1, 1, 1})};
  const AnchorPatches found =
      GatherPatches(levels, Tensor::Of<int32_t>({1, 3}, {11, 12, -1}), 2)
          .value();
  EXPECT_EQ(found.patches[0].ToVector<float>(),
            Floats({2, 3, 0, 5, 6, 0, 0, 0, 0}));
  EXPECT_EQ(found.patches[1].ToVector<float>(),
            Floats({0, 0, 0, 0, 1, 0, 0, 0, 0}));
  EXPECT_EQ(found.patches[2].ToVector<float>(), Floats(9));
  EXPECT_EQ(found.kinds.ToVector<int32_t>(), std::vector({1, 0, -1}));
}

TEST(GatherPatches, PassesAGradientCheck) {
  const Tensor levels[] = {RandomTensor({2, 2, 4, 3, 3}, 1),
                           RandomTensor({2, 2, 2, 2, 3}, 2)};
  const Tensor anchors =
      Tensor::Of<int32_t>({2, 4}, {0, 13, 14, 47, 20, -1, 36, 48});
  const Tensor gradient = RandomTensor({8, 2, 3, 3, 3}, 3);
  const Tensor gradients[] = {Tensor::Zeros(levels[0].shape()),
                              Tensor::Zeros(levels[1].shape())};
  ASSERT_OK(GatherPatchesBackward(gradient, anchors, 3, gradients));
  const auto loss = [&] {
    return Dot(GatherPatches(levels, anchors, 3).value().patches, gradient);
  };
  for (const int level : {0, 1})
    EXPECT_LT(
        RelativeError(gradients[level], NumericGradient(levels[level], loss)),
        1e-4);
}

TEST(GatherGroup, KeepsEachRowsGroupAndPassesAGradientCheck) {
  const Tensor input = Counting({3, 4});
  const Tensor groups = Tensor::Of<int32_t>({3}, {1, -1, 0});
  EXPECT_EQ(GatherGroup(input, groups, 2).value().ToVector<float>(),
            Floats({3, 4, 0, 0, 9, 10}));
  const Tensor gradient = RandomTensor({3, 2}, 1);
  const Tensor input_gradient = Tensor::Zeros(input.shape());
  ASSERT_OK(GatherGroupBackward(gradient, groups, input_gradient));
  EXPECT_LT(
      RelativeError(input_gradient,
                    NumericGradient(input,
                                    [&] {
                                      return Dot(
                                          GatherGroup(input, groups, 2).value(),
                                          gradient);
                                    })),
      1e-3);
  EXPECT_ERROR(GatherGroup(input, groups, 3), "not groups of 3");
}

}  // namespace
}  // namespace frcnn
