#include "frcnn/ops/conv.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "frcnn/base/parallel.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/random.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/simd_testing.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

struct Case {
  Shape input;
  Shape weight;
  Extent stride = {1, 1, 1};
  Extent padding = {0, 0, 0};
};

struct Passes {
  Tensor output;
  Tensor input_gradient;
  Tensor weight_gradient;
};

// The definition of a convolution, and of both gradients.
Passes Reference(const Tensor& input, const Filter& filter,
                 const Tensor& output_gradient) {
  const Volume in = VolumeOf(input, "").value();
  const Volume out = VolumeOf(output_gradient, "").value();
  const Extent kernel = VolumeOf(filter.weight, "").value().extent;
  Passes passes = {Tensor::Zeros(output_gradient.shape()),
                   Tensor::Zeros(input.shape()),
                   Tensor::Zeros(filter.weight.shape())};
  const float* x = input.data<float>();
  const float* w = filter.weight.data<float>();
  const float* dy = output_gradient.data<float>();
  const float* scale = filter.scale.data<float>();
  float* y = passes.output.data<float>();
  float* dx = passes.input_gradient.data<float>();
  float* dw = passes.weight_gradient.data<float>();
  for (int64_t p = 0; p < out.positions(); ++p) {
    for (int64_t tap = 0; tap < kernel.size(); ++tap) {
      const int64_t t =
          p / out.extent.w / out.extent.h % out.extent.t * filter.stride.t -
          filter.padding.t + tap / kernel.w / kernel.h;
      const int64_t row = p / out.extent.w % out.extent.h * filter.stride.h -
                          filter.padding.h + tap / kernel.w % kernel.h;
      const int64_t column = p % out.extent.w * filter.stride.w -
                             filter.padding.w + tap % kernel.w;
      if (std::min({t, row, column}) < 0 || t >= in.extent.t ||
          row >= in.extent.h || column >= in.extent.w)
        continue;
      const int64_t source =
          in.Position(p / out.extent.size(), t, row, column) * in.channels;
      for (int64_t o = 0; o < out.channels; ++o) {
        const int64_t weights = (o * kernel.size() + tap) * in.channels;
        const int64_t result = p * out.channels + o;
        for (int64_t i = 0; i < in.channels; ++i) {
          y[result] += scale[o] * w[weights + i] * x[source + i];
          dx[source + i] += scale[o] * w[weights + i] * dy[result];
          dw[weights + i] += scale[o] * x[source + i] * dy[result];
        }
      }
    }
  }
  return passes;
}

// Every pass, with every epilogue, on every instruction set and by each
// algorithm.
void ExpectMatchesReference(const Case& c) {
  SCOPED_TRACE(ToString(c.input) + " * " + ToString(c.weight));
  const int64_t outputs = c.weight[0];
  const Tensor input = RandomTensor(c.input, 1);
  Filter filter = {RandomTensor(c.weight, 2), RandomTensor({outputs}, 3),
                   c.stride, c.padding};
  const Shape shape = Convolve(input, filter).value().shape();
  const Tensor gradient = RandomTensor(shape, 4);
  const ConvEpilogue epilogue = {.bias = RandomTensor({outputs}, 5),
                                 .addend = RandomTensor(shape, 6),
                                 .relu = true};
  const Tensor earlier = RandomTensor(c.input, 7);

  const Passes plain = Reference(input, filter, gradient);
  const Tensor rectified = plain.output.Clone();
  for (int64_t i = 0; i < rectified.size(); ++i) {
    float& y = rectified.data<float>()[i];
    y = std::max(0.f, y + epilogue.bias.data<float>()[i % outputs] +
                          epilogue.addend.data<float>()[i]);
  }
  const Tensor gated = plain.input_gradient.Clone();
  for (int64_t i = 0; i < gated.size(); ++i) {
    float& dx = gated.data<float>()[i];
    dx = input.data<float>()[i] > 0 ? dx + earlier.data<float>()[i] : 0;
  }

  ForEachSimdTarget([&] {
    for (const ConvAlgorithm algorithm :
         {ConvAlgorithm::kWinograd, ConvAlgorithm::kDirect}) {
      filter.algorithm = algorithm;
      constexpr double kTolerance = 2e-5;
      EXPECT_LT(RelativeError(Convolve(input, filter).value(), plain.output),
                kTolerance);
      EXPECT_LT(
          RelativeError(Convolve(input, filter, epilogue).value(), rectified),
          kTolerance);
      EXPECT_LT(
          RelativeError(ConvolveBackwardData(gradient, filter, c.input).value(),
                        plain.input_gradient),
          kTolerance);
      EXPECT_LT(RelativeError(ConvolveBackwardData(gradient, filter, c.input,
                                                   {earlier.Clone(), input})
                                  .value(),
                              gated),
                kTolerance);
      EXPECT_LT(RelativeError(
                    ConvolveBackwardWeights(gradient, filter, input).value(),
                    plain.weight_gradient),
                kTolerance);
    }
  });
}

TEST(Conv, MatchesTheDefinitionInEachBlockingRegime) {
  const Case cases[] = {
      {{5, 3}, {2, 3}},
      {{7, 1100}, {83, 1100}},  // Several depth blocks.
      {{401, 530}, {21, 530}},  // Several blocks of rows.
      {{3, 20}, {600, 20}},     // Several output blocks.
      {{2, 21, 25, 3}, {17, 7, 7, 3}, {1, 2, 2}, {0, 3, 3}},  // A stem.
      {{2, 9, 8, 70}, {19, 3, 3, 70}, {1, 2, 2}, {0, 1, 1}},
      {{1, 9, 7, 40}, {24, 1, 1, 40}, {1, 2, 2}},  // Phases with no taps.
      {{3, 37, 39, 16}, {32, 3, 3, 16}, {1, 1, 1}, {0, 1, 1}},   // Many tiles.
      {{1, 5, 6, 144}, {144, 3, 3, 144}, {1, 1, 1}, {0, 1, 1}},  // Few tiles.
      // Pieces of the filter that straddle frames.
      {{1, 3, 4, 4, 80}, {32, 3, 3, 3, 80}, {1, 1, 1}, {1, 1, 1}},
      {{2, 1, 1, 16}, {16, 3, 3, 16}, {1, 1, 1}, {0, 1, 1}},
      {{1, 7, 9, 16}, {16, 3, 3, 16}},
      {{2, 3, 5, 7, 48}, {16, 3, 3, 3, 48}, {1, 1, 1}, {1, 1, 1}},  // A clip.
      // Two whose padded frames are skipped.
      {{1, 3, 23, 23, 33}, {5, 3, 3, 3, 33}, {1, 2, 2}, {1, 1, 1}},
      {{1, 3, 15, 16, 16}, {16, 3, 3, 3, 16}, {1, 1, 1}, {1, 1, 1}},
      {{1, 3, 6, 5, 16},
       {16, 3, 3, 16},
       {1, 1, 1},
       {0, 1, 1}},  // Frame by frame.
  };
  for (const Case& c : cases) ExpectMatchesReference(c);
}

TEST(Conv, MatchesTheDefinitionWithEachSideOfTile) {
  // Maps that one side fits best. The flops show that it was chosen.
  for (const auto& [side, images, length] :
       {std::tuple(4, 12, 4), {5, 12, 5}, {6, 24, 6}, {7, 24, 7}, {7, 9, 14}}) {
    const Case c = {
        {images, length, length, 16}, {32, 3, 3, 16}, {1, 1, 1}, {0, 1, 1}};
    ExpectMatchesReference(c);
    Profile profile;
    ASSERT_OK(
        Convolve(Tensor::Zeros(c.input),
                 {.weight = Tensor::Zeros(c.weight), .padding = c.padding}));
    const Work work = profile.parts()[0].forward.work;
    EXPECT_DOUBLE_EQ(work.flops / work.direct_flops,
                     std::pow((side + 2.0) / side, 2) / 9);
  }
}

TEST(Conv, KeepsItsErrorSmallInDeepLayers) {
  const Tensor input = RandomTensor({60, 7, 7, 2048}, 1);
  Filter filter = {.weight = RandomTensor({16, 3, 3, 2048}, 2),
                   .padding = {0, 1, 1}};
  const Tensor fastest = Convolve(input, filter).value();
  const Tensor precise = Convolve(input, filter, {.precise = true}).value();
  filter.algorithm = ConvAlgorithm::kDirect;
  const Tensor direct = Convolve(input, filter).value();
  EXPECT_LT(RelativeError(fastest, direct), 5e-5);
  EXPECT_LT(RelativeError(precise, direct), 5e-6);
}

TEST(Conv, MatchesTheDefinitionOnSeededShapesAndThreadCounts) {
  const int threads = ThreadCount();
  for (int seed = 0; seed < 40; ++seed) {
    int draws = 0;
    const auto draw = [&](int64_t least, int64_t most) {
      return least + RandomKey(seed).Below(most - least + 1, draws++);
    };
    const bool winograd = seed % 2 == 0;
    const int64_t inputs = winograd ? 16 * draw(1, 2) : draw(1, 48);
    const int64_t outputs = winograd ? 16 * draw(1, 5) : draw(1, 70);
    const Extent kernel = {draw(1, 3), winograd ? 3 : draw(1, 4),
                           winograd ? 3 : draw(1, 4)};
    SetThreadCount(seed % 8 == 0 ? 5 : 1);
    ExpectMatchesReference({
        .input = {draw(1, 2), draw(kernel.t, 3), draw(kernel.h, 10),
                  draw(kernel.w, 10), inputs},
        .weight = {outputs, kernel.t, kernel.h, kernel.w, inputs},
        .stride =
            winograd ? Extent() : Extent{draw(1, 2), draw(1, 3), draw(1, 3)},
        .padding = {draw(0, kernel.t - 1), draw(0, kernel.h - 1),
                    draw(0, kernel.w - 1)},
    });
  }
  SetThreadCount(threads);
}

TEST(Conv, PassesAGradientCheck) {
  const Tensor input = RandomTensor({1, 4, 5, 2}, 1);
  const Filter filter = {.weight = RandomTensor({3, 3, 3, 2}, 2),
                         .stride = {1, 2, 2},
                         .padding = {0, 1, 1}};
  const Tensor gradient = RandomTensor({1, 2, 3, 3}, 3);
  const auto loss = [&] {
    return Dot(Convolve(input, filter).value(), gradient);
  };
  EXPECT_LT(RelativeError(
                ConvolveBackwardData(gradient, filter, input.shape()).value(),
                NumericGradient(input, loss)),
            1e-3);
  EXPECT_LT(
      RelativeError(ConvolveBackwardWeights(gradient, filter, input).value(),
                    NumericGradient(filter.weight, loss)),
      1e-3);
}

TEST(Conv, TakesAnEmptyBatch) {
  const Filter filter = {.weight = RandomTensor({4, 3}, 1)};
  const Tensor output = Convolve(Tensor::Empty({0, 3}), filter).value();
  EXPECT_EQ(output.shape(), Shape({0, 4}));
  EXPECT_EQ(ConvolveBackwardData(output, filter, {0, 3}).value().shape(),
            Shape({0, 3}));
  EXPECT_EQ(ConvolveBackwardWeights(output, filter, Tensor::Empty({0, 3}))
                .value()
                .ToVector<float>(),
            std::vector<float>(12));
}

TEST(Conv, TakesAnInputThatIsAllPadding) {
  const Filter filter = {.weight = RandomTensor({4, 2, 2, 3}, 1),
                         .stride = {1, 2, 2},
                         .padding = {0, 1, 1}};
  const Shape shape = {1, 2, 0, 3};
  EXPECT_EQ(ConvolveBackwardData(Tensor::Zeros({1, 2, 1, 4}), filter, shape)
                .value()
                .shape(),
            shape);
}

TEST(Conv, RefusesShapesThatDoNotFit) {
  const Tensor input = Tensor::Zeros({1, 2, 2, 3});
  EXPECT_ERROR(Convolve(input, {Tensor::Zeros({4, 1, 1, 5})}), "does not fit");
  EXPECT_ERROR(Convolve(input, {Tensor::Zeros({4, 3, 3, 3})}), "larger than");
  EXPECT_ERROR(Convolve(input, {Tensor::Zeros({4, 1, 1, 3})},
                        {.bias = Tensor::Zeros({3})}),
               "bias");
}

}  // namespace
}  // namespace frcnn
