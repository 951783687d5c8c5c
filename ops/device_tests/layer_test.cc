#include <cmath>
#include <numeric>
#include <vector>

#include "frcnn/base/random.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/conv.h"
#include "frcnn/ops/device_testing.h"
#include "frcnn/ops/dropout.h"
#include "frcnn/ops/elementwise.h"
#include "frcnn/ops/gather.h"
#include "frcnn/ops/log_odds.h"
#include "frcnn/ops/loss.h"
#include "frcnn/ops/max_pool.h"
#include "frcnn/ops/mean_pool.h"
#include "frcnn/ops/resize.h"
#include "frcnn/ops/response_norm.h"
#include "frcnn/ops/update.h"
#include "frcnn/ops/upsample.h"

namespace frcnn {
namespace {

class LayerTest : public DeviceTest {
 protected:
  // Compares what `backward(to, sum)` adds to a gradient of `shape`. It places
  // each of its other arguments with `to`.
  template <typename Backward>
  void ExpectAddsAlike(const Shape& shape, Backward backward) {
    const Tensor expected = Random(shape, 77);
    const Tensor actual = Activation(expected);
    ASSERT_OK(backward([](const Tensor& x) { return x; }, expected));
    ASSERT_OK(backward([&](const Tensor& x) { return Activation(x); }, actual));
    ExpectClose(actual, expected);
  }
};
FRCNN_ON_EVERY_DEVICE(LayerTest);

// Channels that move in packs, and channels that cannot.
std::vector<Shape> Maps() {
  return {{2, 9, 7, 16}, {1, 2, 5, 6, 3}, {0, 4, 4, 8}};
}

TEST_P(LayerTest, Convolves) {
  struct Case {
    Shape input;
    Shape weight;
    Extent stride = {1, 1, 1};
    Extent padding = {0, 0, 0};
  };
  const Case cases[] = {
      {{37, 24}, {5, 24}},
      {{40, 7}, {16, 7}},
      {{2, 5, 7, 16}, {32, 1, 1, 16}},
      {{2, 5, 7, 16}, {8, 1, 1, 16}, {1, 2, 2}},
      {{2, 9, 6, 16}, {32, 3, 3, 16}, {1, 1, 1}, {0, 1, 1}},
      {{1, 17, 12, 3}, {8, 7, 7, 3}, {1, 2, 2}, {0, 3, 3}},
      {{2, 3, 5, 4, 8}, {8, 3, 3, 8}, {1, 1, 1}, {0, 1, 1}},
      {{2, 3, 5, 4, 8}, {7, 3, 3, 3, 8}, {1, 2, 2}, {1, 1, 1}},
      {{0, 4, 4, 8}, {8, 3, 3, 8}},
      {{0, 8}, {8, 8}}};
  for (const Case& c : cases) {
    for (const bool plain : {true, false}) {
      SCOPED_TRACE(ToString(c.weight) + (plain ? ", plain" : ", fused"));
      const auto extra = [&](const Shape& shape, int seed) {
        return plain ? Tensor() : Random(shape, seed);
      };
      const Tensor x = Random(c.input, 1);
      const Filter filter = {Random(c.weight, 2), extra({c.weight[0]}, 3),
                             c.stride, c.padding};
      Filter there = {There(filter.weight), There(filter.scale), c.stride,
                      c.padding};
      if (!plain) {
        ASSERT_OK(Fold(there));
      }
      const Shape shape = Convolve(x, filter)->shape();
      const Tensor bias = extra({shape.back()}, 4);
      const Tensor addend = extra(shape, 5);
      for (const bool floats : {false, true}) {
        // An image arrives as floats.
        const Tensor y =
            Convolve(floats ? There(x) : Activation(x), there,
                     {There(bias), Activation(addend), !plain, floats})
                .value();
        EXPECT_EQ(y.dtype(),
                  floats ? DType::kFloat32 : device()->activations());
        ExpectClose(y, Convolve(x, filter, {bias, addend, !plain}).value());
      }

      const Tensor dy = Random(shape, 6);
      const Tensor sum = extra(c.input, 7);
      const Tensor gate = extra(c.input, 8);
      const Tensor dx =
          ConvolveBackwardData(Activation(dy), there, c.input,
                               {Activation(sum), Activation(gate)})
              .value();
      ExpectClose(
          dx, ConvolveBackwardData(dy, filter, c.input, {sum, gate}).value());
      const Tensor dw =
          ConvolveBackwardWeights(There(dy), there, Activation(x)).value();
      EXPECT_EQ(dw.dtype(), DType::kFloat32);
      ExpectClose(dw, ConvolveBackwardWeights(dy, filter, x).value());
    }
  }
}

TEST_P(LayerTest, TakesSlicesThatAreNotAligned) {
  const Tensor x = Random({49}, 1);
  const auto rows = [](const Tensor& all) {
    return all.Slice(1, 49).Reshaped({6, 8});
  };
  const Tensor weight = Random({8, 8}, 2);
  ExpectClose(Convolve(rows(Activation(x)), {There(weight)}).value(),
              Convolve(rows(x), {weight}).value());
  ExpectSame(SumPerChannel(rows(Activation(x))).value(),
             SumPerChannel(rows(x)).value());
}

TEST_P(LayerTest, AddsGatesAndSums) {
  for (const Shape& shape : {Shape{2100, 8}, Maps()[1], Maps()[2]}) {
    const Tensor x = Random(shape, 1);
    ExpectAddsAlike(
        shape, [&](auto to, const Tensor& sum) { return AddInto(to(x), sum); });
    ExpectAddsAlike(shape, [&](auto to, const Tensor& sum) {
      return ReluBackward(to(x), sum);
    });
    ExpectSame(SumPerChannel(Activation(x)).value(), SumPerChannel(x).value());
  }
  const Tensor x = Random({9}, 2);
  const Tensor variance = Tensor::Full({9}, 3.f);
  const Affine actual =
      FoldBatchNorm(There(x), There(x), There(x), There(variance), 1).value();
  const Affine expected = FoldBatchNorm(x, x, x, variance, 1).value();
  ExpectSame(actual.scale, expected.scale);
  ExpectSame(actual.shift, expected.shift);
}

TEST_P(LayerTest, PoolsByMaximumWithTies) {
  for (const Shape& shape : Maps()) {
    const Tensor x = Random(shape, 1);
    for (float& value : x.values<float>()) value = std::round(value);
    for (const PoolWindow window :
         {PoolWindow{}, {3, 2, 1}, {1, 2}, {3, 2, 0, true}, {3, 1, 2}}) {
      const Tensor y = MaxPool(x, window).value();
      ExpectSame(MaxPool(Activation(x), window).value(), y);
      ExpectAddsAlike(shape, [&](auto to, const Tensor& sum) {
        return MaxPoolBackward(to(Random(y.shape(), 2)), to(x), window, sum);
      });
    }
  }
}

TEST_P(LayerTest, UpsamplesAveragesNormalisesAndDrops) {
  for (const Shape& shape : Maps()) {
    const Tensor x = Random(shape, 1);
    for (const auto& [height, width] : {std::pair(17, 14), std::pair(3, 4)}) {
      const Tensor y = Upsample(x, height, width).value();
      ExpectSame(Upsample(Activation(x), height, width).value(), y);
      ExpectAddsAlike(shape, [&](auto to, const Tensor& sum) {
        return UpsampleBackward(to(Random(y.shape(), 2)), sum);
      });
    }

    const Tensor mean = MeanPool(x).value();
    ExpectClose(MeanPool(Activation(x)).value(), mean);
    ExpectAddsAlike(shape, [&](auto to, const Tensor& sum) {
      return MeanPoolBackward(to(Random(mean.shape(), 3, 50)), sum);
    });

    const ResponseNormOptions norm = {.alpha = 2};
    ExpectClose(ResponseNorm(Activation(x), norm).value(),
                ResponseNorm(x, norm).value());
    ExpectAddsAlike(shape, [&](auto to, const Tensor& sum) {
      return ResponseNormBackward(to(Random(shape, 4)), to(x), norm, sum);
    });

    const Tensor keys = Tensor::Of<uint64_t>({2}, {5, 6});
    ExpectSame(Dropout(Activation(x), There(keys), {}).value(),
               Dropout(x, keys, {}).value());
  }
}

TEST_P(LayerTest, GathersPatchesAndGroups) {
  const Tensor anchors = Tensor::Of<int32_t>(
      {2, 6}, {0, 1, 4, 59, 60, -1, 33, 33, 77, 78, 500, 30});
  for (const Shape& fine : {Shape{2, 4, 5, 16}, Shape{2, 3, 4, 5, 3}}) {
    Shape coarse = fine;
    coarse.end()[-3] = 2;
    coarse.end()[-2] = 3;
    const Tensor levels[] = {Random(fine, 1), Random(coarse, 2)};
    const Tensor there[] = {Activation(levels[0]), Activation(levels[1])};
    const AnchorPatches expected = GatherPatches(levels, anchors, 3).value();
    const AnchorPatches actual =
        GatherPatches(there, There(anchors), 3).value();
    ExpectSame(actual.patches, expected.patches);
    ExpectSame(actual.kinds, expected.kinds);
    const Tensor gradient = Random(expected.patches.shape(), 3);
    ASSERT_OK(GatherPatchesBackward(gradient, anchors, 3, levels));
    ASSERT_OK(
        GatherPatchesBackward(Activation(gradient), There(anchors), 3, there));
    for (const int level : {0, 1}) ExpectClose(there[level], levels[level]);
  }

  const Tensor x = Random({4, 6}, 4);
  const Tensor sum = There(x);
  const Tensor groups = Tensor::Of<int32_t>({4}, {2, -1, 0, 3});
  ExpectSame(GatherGroup(sum, There(groups), 2).value(),
             GatherGroup(x, groups, 2).value());
  ExpectSame(LogOdds(sum).value(), LogOdds(x).value());
  for (const Tensor& to : {x, sum}) {
    Device* place = to.device();
    ASSERT_OK(
        GatherGroupBackward(Random({4, 2}, 5).To(place), groups.To(place), to));
    ASSERT_OK(LogOddsBackward(Random({4, 3}, 6).To(place), to));
  }
  ExpectSame(sum, x);
}

TEST_P(LayerTest, ResizesOnlyWhatItIsGiven) {
  // The last row has no padding.
  std::vector<uint8_t> pixels(30 * 130 + 41 * 3);
  for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = RandomKey(1).Bits(i);
  const RgbView image = {pixels.data(), 41, 31, 130};
  for (const ResizeOptions& options :
       {ResizeOptions{.width = 64,
                      .height = 40,
                      .mirror = true,
                      .mean = {0.4, 0.5, 0.6},
                      .deviation = {0.2, 0.3, 0.4}},
        ResizeOptions{.width = 21, .height = 16, .scale = 0.5, .bgr = true}}) {
    const Tensor expected = Tensor::Empty({48, 64, 3});
    ASSERT_OK(ResizeInto(image, options, expected));
    Tensor actual;
    ASSERT_OK(device()->InBackground([&] {
      actual = Tensor::Empty({48, 64, 3}, DType::kFloat32, device());
      return ResizeInto(image, options, actual);
    }));
    ExpectSame(actual, expected);
  }
}

TEST_P(LayerTest, ComputesLosses) {
  for (const int64_t rows : {0, 700}) {
    const Tensor labels = Tensor::Empty({rows}, DType::kInt32);
    for (int64_t i = 0; i < rows; ++i)
      labels.data<int32_t>()[i] = RandomKey(1).Below(6, i) - 1;
    const auto losses = [&](Device* place) {
      const auto random = [&](int64_t width) {
        return Random({rows, width}, width, 3).To(place);
      };
      const Tensor truth = labels.To(place);
      const Tensor count = CountLabelled(truth).value();
      return std::vector<Loss>{
          SigmoidCrossEntropy(random(1), truth, count).value(),
          SoftmaxCrossEntropy(random(91), truth, count).value(),
          SmoothL1(random(8), Random({rows, 8}, 0).To(place),
                   {random(8), Tensor::Full({rows, 2}, 0.5f, place)}, 1, count)
              .value()};
    };
    const std::vector<Loss> expected = losses(nullptr);
    const std::vector<Loss> actual = losses(device());
    for (size_t i = 0; i < expected.size(); ++i) {
      ExpectSame(actual[i].value, expected[i].value);
      ExpectSame(actual[i].gradient, expected[i].gradient);
    }
  }
}

TEST_P(LayerTest, UpdatesMoreTensorsThanOneLaunchTakes) {
  const auto train = [&](Device* place, bool adam, float loss) {
    std::vector<Updated> parameters;
    std::vector<Tensor> gradients;
    for (int i = 0; i < 70; ++i) {
      const Shape shape = {i == 3 ? 20000 : i};
      gradients.push_back(Random(shape, i).To(place));
      parameters.push_back({Random(shape, 100 + i).To(place),
                            gradients.back(),
                            {Tensor::Zeros(shape, DType::kFloat32, place),
                             Tensor::Zeros(shape, DType::kFloat32, place)},
                            1.f + i % 2});
    }
    for (const float number : {1, 2}) {
      const UpdateStep step = {
          Tensor::Full({}, 0.1f, place), Tensor::Full({}, number, place),
          GradientNorm(gradients, {{Tensor::Full({}, loss, place)}}).value(),
          100};
      EXPECT_OK(adam ? AdamWUpdate({.weight_decay = 0.1}, step, parameters)
                     : SgdUpdate({.weight_decay = 0.1}, step, parameters));
    }
    return parameters;
  };
  for (const bool adam : {false, true}) {
    for (const float loss : {1e3f, INFINITY}) {
      const std::vector<Updated> expected = train(nullptr, adam, loss);
      const std::vector<Updated> actual = train(device(), adam, loss);
      for (const int i : {0, 3, 8, 63, 64, 69}) {
        // A GPU's pow() differs in its last bits, which 1 - beta2 magnifies.
        ExpectClose(actual[i].weight, expected[i].weight);
        ExpectSame(actual[i].means[0], expected[i].means[0]);
      }
    }
  }
}

}  // namespace

}  // namespace frcnn
