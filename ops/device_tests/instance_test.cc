// The ops of masks, keypoints and clips: against plain loops on the host, and
// on every device against the host.

#include <algorithm>
#include <cmath>
#include <vector>

#include "frcnn/base/random.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/class_logits.h"
#include "frcnn/ops/conv.h"
#include "frcnn/ops/device_testing.h"
#include "frcnn/ops/elementwise.h"
#include "frcnn/ops/frames.h"
#include "frcnn/ops/heatmaps.h"
#include "frcnn/ops/loss.h"
#include "frcnn/ops/mask_targets.h"
#include "frcnn/ops/roi_align.h"
#include "frcnn/ops/rows.h"
#include "frcnn/ops/used_rows.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

// One image's regions: two of object 0, one of object 1, and a negative.
BoxTargets Regions() {
  return {.boxes = Tensor::Of<float>({1, 4, 4}, {2, 4, 30, 18, -3, 9.3, 6.1, 25,
                                                 0, 0, 9, 9, 1, 1, 8, 8}),
          .objects = Tensor::Of<int32_t>({1, 4}, {0, 0, 1, -1})};
}

// Object 0 is `pixels`, [H, W], and object 1 has no mask.
ObjectMasks MasksOf(const Tensor& pixels, bool mirrored) {
  const int height = pixels.dim(0);
  const int width = pixels.dim(1);
  Ints changes;
  for (int i = 0; i < height * width; ++i) {
    if (pixels[i % height].data<float>()[i / height] != changes.size() % 2)
      changes.push_back(i);
  }
  const int count = changes.size();
  return {Tensor::Of({1, count}, changes),
          Tensor::Of<int32_t>({1, 2, 2}, {0, count, 0, 0}),
          Tensor::Of<int32_t>({1, 8},
                              {0, width, mirrored, 0, height, 0, 0, height})};
}

// A ragged disc.
Tensor Blob() {
  Tensor pixels = RandomTensor({20, 32}, 1);
  for (int i = 0; i < pixels.size(); ++i) {
    float& pixel = pixels.data<float>()[i];
    pixel = std::hypot(i % 32 - 11, i / 32 - 12) + pixel < 9;
  }
  return pixels;
}

TEST(UsedRows, PacksTheHostsRowsAndPutsThemBack) {
  UsedRows rows = UsedRows::Of(Tensor::Of<int32_t>({3}, {1, 0, 9}), 2).value();
  ASSERT_EQ(rows.capacity(), 2);
  const Tensor all = Tensor::Of<float>({6, 1}, {1, 2, 3, 4, 5, 6});
  EXPECT_EQ(rows.Pack(all)->ToVector<float>(), Floats({1, 5, 6}));
  ASSERT_OK(
      rows.DropUnlabelled(Tensor::Of<int32_t>({6, 1}, {0, 0, 0, 0, -1, 3})));
  EXPECT_EQ(rows.Unpack(*rows.Pack(all))->ToVector<float>(),
            Floats({1, 0, 0, 0, 0, 6}));
  EXPECT_ERROR(rows.Unpack(all), "expected 2 rows");
  EXPECT_EQ(UsedRows::Of(Tensor::Zeros({2}, DType::kInt32), 5)->packed_rows(),
            0);
}

TEST(Frames, MoveAsTheirShapesSay) {
  const Tensor clips = RandomTensor({2, 3, 4, 5}, 1);
  EXPECT_EQ(RelativeError(*SwapMiddleAxes(clips), clips.Permuted({0, 2, 1, 3})),
            0);
  EXPECT_EQ(RelativeError(FrameMean(clips, {1, 1}).value()[1], clips[1][1]), 0);
  EXPECT_EQ(FrameMean(Tensor::Of<float>({1, 3, 1}, {1, 2, 6}), {0, 3})
                ->ToVector<float>(),
            Floats({3}));
  const Tensor weights = RandomTensor({2, 4, 5}, 2);
  EXPECT_NEAR(Dot(*FrameMean(clips, {1, 2}), weights),
              Dot(clips, *FrameMeanBackward(weights, {1, 2}, 3)), 1e-4);
  EXPECT_ERROR(FrameMean(clips, {2, 2}), "3 frames");
  EXPECT_EQ(VisibilityLabels(
                {.labels = Tensor::Of<int32_t>({1, 3}, {1, 0, -1}),
                 .weights = Tensor::Of<float>({1, 3, 2}, {0, 1, 0, 0, 0, 0})})
                ->ToVector<int32_t>(),
            Ints({0, 1, 0, 0, -1, -1}));
}

TEST(MaskTargets, AreRoiAlignOfTheDrawnMask) {
  const Tensor pixels = Blob();
  for (const bool aligned : {false, true}) {
    for (const bool mirrored : {false, true}) {
      const Tensor drawn = pixels.Clone().Reshaped({1, 20, 32, 1});
      for (int y = 0; mirrored && y < 20; ++y)
        std::ranges::reverse(drawn[0][y].values<float>());
      const Tensor expected = RoiAlign({&drawn, 1}, Regions().sets(),
                                       {.size = 6,
                                        .sampling_ratio = 0,
                                        .aligned = aligned,
                                        .pyramid = {.finest_stride = 1}})
                                  .value();
      const MaskTargets targets =
          MakeMaskTargets(Regions(), 4, MasksOf(pixels, mirrored),
                          Tensor::Of<int32_t>({1, 2}, {20, 32}), {6, aligned})
              .value();
      EXPECT_EQ(targets.labels.ToVector<int32_t>(), Ints({1, 1, -1, -1}));
      EXPECT_LT(RelativeError(targets.values.Slice(0, 2).Reshaped({2, 6, 6, 1}),
                              expected.Slice(0, 2)),
                1e-6);
    }
  }
}

TEST(ClassLogits, AreOneChannelOfAConvolution) {
  for (const int64_t channels : {5, 16}) {
    const ClassLogitsInputs inputs = {
        RandomTensor({3, 60, channels}, 1), RandomTensor({4, channels}, 2),
        RandomTensor({4}, 3), Tensor::Of<int32_t>({3}, {2, -1, 2})};
    const Tensor all = Convolve(inputs.features.Reshaped({180, channels}),
                                {inputs.weight}, {inputs.bias})
                           ->Permuted({1, 0});
    const Tensor logits = ClassLogits(inputs).value();
    EXPECT_LT(RelativeError(logits[2], all[2].Slice(120, 180)), 1e-6);
    EXPECT_EQ(Dot(logits[1], logits[1]), 0);
    const Tensor weights = RandomTensor({3, 60}, 4);
    const ClassLogitsGradients gradients =
        ClassLogitsBackward(weights, inputs).value();
    for (const auto& [input, gradient] :
         {std::pair(inputs.features, gradients.features),
          {inputs.weight, gradients.weight},
          {inputs.bias, gradients.bias}}) {
      EXPECT_LT(RelativeError(
                    gradient,
                    NumericGradient(
                        input,
                        [&] { return Dot(*ClassLogits(inputs), weights); }, 1)),
                1e-4);
    }
  }
}

TEST(Heatmaps, BackwardIsTheAdjoint) {
  const Tensor maps = RandomTensor({2, 5, 5, 3}, 1);
  EXPECT_EQ(ToHeatmaps(maps, 1)->ToVector<float>(),
            maps.Permuted({0, 3, 1, 2}).ToVector<float>());
  for (int64_t scale = 1; scale <= 4; ++scale) {
    const Tensor weights = RandomTensor({6, 25 * scale * scale}, 2);
    EXPECT_NEAR(Dot(*ToHeatmaps(maps, scale), weights),
                Dot(maps, *ToHeatmapsBackward(weights, maps.shape(), scale)),
                1e-3);
  }
}

Tensor Points() {
  return Tensor::Of<float>({1, 2, 3, 3}, {2, 4, 2, 30, 18, 1, 16, 11, 0, 5, 8,
                                          2, 9.1, 3, 2, 0, 0, 0});
}

TEST(Heatmaps, TargetsAreTheCellsOfLabelledPointsInTheBox) {
  EXPECT_EQ(MakeHeatmapTargets(Regions(), 4, Points(), 4)->ToVector<int32_t>(),
            Ints({0, 15, -1, -1, -1, -1, 14, -1, -1, -1, -1, -1}));
}

// Keys' kernel, as a function of distance.
double Cubic(double distance) {
  const double x = std::abs(distance);
  return x < 1   ? 1.25 * x * x * x - 2.25 * x * x + 1
         : x < 2 ? -0.75 * (x - 1) * (x - 2) * (x - 2)
                 : 0;
}

double Resized(const float* map, int size, double y, double x) {
  double sum = 0;
  for (int i = std::floor(y) - 1; i < y + 2; ++i) {
    for (int j = std::floor(x) - 1; j < x + 2; ++j)
      sum +=
          Cubic(y - i) * Cubic(x - j) *
          map[std::clamp(i, 0, size - 1) * size + std::clamp(j, 0, size - 1)];
  }
  return sum;
}

TEST(Heatmaps, DecodingFindsTheBestPixelOfTheWholeResizedMap) {
  constexpr int kSize = 14;
  for (uint64_t seed = 0; seed < 60; ++seed) {
    const Tensor map = RandomTensor({1, int64_t{kSize} * kSize}, seed);
    const int width = 1 + RandomKey(seed).Below(60, 0);
    const int height = 1 + RandomKey(seed).Below(60, 1);
    const auto at = [&](double y, double x) {
      return Resized(map.data<float>(), kSize, y * kSize / height - 0.5,
                     x * kSize / width - 0.5);
    };
    double best = -1e9;
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x)
        best = std::max(best, at(y + 0.5, x + 0.5));
    }
    const Floats point =
        DecodeHeatmaps(
            map, Tensor::Of<float>({1, 4}, {7, 9, 7.f + width, 9.f + height}))
            ->ToVector<float>();
    EXPECT_NEAR(at(point[1] - 9, point[0] - 7), best, 1e-4) << seed;
  }
}

TEST(Heatmaps, AScoreIsTheProbabilityNearThePeak) {
  const Tensor map = Tensor::Full<float>({1, 196}, -50);
  for (const int cell : {30, 31, 32, 150})
    map.data<float>()[cell] = cell == 31 ? std::log(2) : 0;
  EXPECT_NEAR(DecodeHeatmaps(map, Tensor::Of<float>({1, 4}, {0, 0, 9, 9}))
                  ->data<float>()[2],
              0.8, 1e-5);
}

class InstanceOps : public DeviceTest {
 protected:
  BoxTargets RegionsThere() const {
    return {.boxes = There(Regions().boxes),
            .objects = There(Regions().objects)};
  }
};
FRCNN_ON_EVERY_DEVICE(InstanceOps);

TEST_P(InstanceOps, MasksMatchTheHosts) {
  const ObjectMasks masks = MasksOf(Blob(), /*mirrored=*/true);
  const Tensor sizes = Tensor::Of<int32_t>({1, 2}, {27, 43});
  const MaskTargets host =
      MakeMaskTargets(Regions(), 3, masks, sizes, {}).value();
  const MaskTargets there =
      MakeMaskTargets(
          RegionsThere(), 3,
          {There(masks.changes), There(masks.spans), There(masks.windows)},
          There(sizes), {})
          .value();
  ExpectSame(there.values, host.values);
  ExpectSame(there.labels, host.labels);

  const ClassLogitsInputs inputs = {Random({3, 784, 16}, 1), Random({4, 16}, 2),
                                    Random({4}, 3),
                                    Tensor::Of<int32_t>({3}, {2, 1, 2})};
  const ClassLogitsInputs moved = {Activation(inputs.features),
                                   There(inputs.weight), There(inputs.bias),
                                   There(inputs.labels)};
  const auto loss = [](const ClassLogitsInputs& in,
                       const MaskTargets& targets) {
    return SoftSigmoidCrossEntropy(*ClassLogits(in),
                                   targets.values.Reshaped({3, 784}),
                                   targets.labels.Reshaped({3}),
                                   Tensor::Full<float>({}, 2, in.bias.device()))
        .value();
  };
  ExpectSame(loss(moved, there).value, loss(inputs, host).value);
  const auto actual =
      ClassLogitsBackward(loss(moved, there).gradient, moved).value();
  const auto expected =
      ClassLogitsBackward(loss(inputs, host).gradient, inputs).value();
  ExpectClose(actual.features, expected.features);
  ExpectSame(actual.weight, expected.weight);
  ExpectSame(actual.bias, expected.bias);
}

TEST_P(InstanceOps, HeatmapsMatchTheHosts) {
  ExpectSame(*MakeHeatmapTargets(RegionsThere(), 4, There(Points()), 56),
             *MakeHeatmapTargets(Regions(), 4, Points(), 56));
  const Tensor maps = Random({4, 28, 28, 3}, 1);
  const Tensor heatmaps = ToHeatmaps(maps, 2).value();
  ExpectSame(*ToHeatmaps(There(maps), 2), heatmaps);
  ExpectSame(*ToHeatmapsBackward(There(heatmaps), maps.shape(), 2),
             *ToHeatmapsBackward(heatmaps, maps.shape(), 2));
  const Tensor boxes = Scaled(Regions().boxes[0], 7).value();
  ExpectSame(*DecodeHeatmaps(There(heatmaps), There(boxes)),
             *DecodeHeatmaps(heatmaps, boxes));
}

TEST_P(InstanceOps, FramesMatchTheHosts) {
  for (const int64_t channels : {3, 16}) {
    const Tensor clips = Random({2, 3, 5, channels}, 1);
    const Tensor bias = Random({channels}, 2);
    ExpectClose(*FrameMean(Activation(clips), {0, 3}),
                *FrameMean(clips, {0, 3}));
    ExpectClose(*FrameMeanBackward(Activation(clips), {1, 1}, 3),
                *FrameMeanBackward(clips, {1, 1}, 3));
    ExpectSame(*SwapMiddleAxes(Activation(clips)), *SwapMiddleAxes(clips));
    ExpectSame(*FirstRows(There(clips), 2), *FirstRows(clips, 2));
    ExpectSame(*AddBias(Activation(clips), There(bias), true, true),
               *AddBias(clips.Clone(), bias, true, true));
  }
}

}  // namespace

}  // namespace frcnn
