#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/anchors/anchor_targets.h"
#include "frcnn/anchors/proposals.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/box_testing.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;

AnchorOptions Options(const std::string& text) {
  AnchorOptions options;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &options));
  return options;
}

AnchorGrid ClassicGrid(int64_t height, int64_t width) {
  const AnchorOptions options = Options(
      "levels { sizes: [128, 256, 512] } style: CLASSIC nominal_stride: true");
  return MakeAnchorGrid(options, 999, 999, {{height, width, 16}}).value();
}

AnchorGrid TwoLevelGrid(int frames = 1) {
  return MakeAnchorGrid({}, 96, 160, {{3, 5, 32}, {2, 3, 64}}, frames).value();
}

TEST(AnchorGridTest, GivesTorchvisionsAnchors) {
  const AnchorGrid grid = TwoLevelGrid();
  EXPECT_EQ(grid.boxes.shape(), (Shape{1, 63, 4}));
  EXPECT_EQ(grid.offsets, (std::vector<int64_t>{0, 45, 63}));
  EXPECT_EQ(ToBoxes(grid.boxes[0].Slice(0, 4)),
            (std::vector<Box>{{-23, -11, 23, 11},
                              {-16, -16, 16, 16},
                              {-11, -23, 11, 23},
                              {9, -11, 55, 11}}));
  // The last level's strides are 96 / 2 and 160 / 3.
  EXPECT_EQ(ToBoxes(grid.boxes).back(), (Box{83, 3, 129, 93}));

  const AnchorOptions halves =
      Options("levels { sizes: [33, 50] } aspect_ratios: [0.5, 1]");
  EXPECT_EQ(ToBoxes(MakeAnchorGrid(halves, 8, 8, {{1, 1, 8}})->boxes),
            (std::vector<Box>{{-23, -12, 23, 12},
                              {-35, -18, 35, 18},
                              {-16, -16, 16, 16},
                              {-25, -25, 25, 25}}));
}

TEST(AnchorGridTest, GivesTheClassicAnchors) {
  const std::vector<Box> expected = {
      {-84, -40, 99, 55}, {-176, -88, 191, 103},  {-360, -184, 375, 199},
      {-56, -56, 71, 71}, {-120, -120, 135, 135}, {-248, -248, 263, 263},
      {-36, -80, 51, 95}, {-80, -168, 95, 183},   {-168, -344, 183, 359}};
  const std::vector<Box> anchors = ToBoxes(ClassicGrid(2, 3).boxes);
  for (int a = 0; a < 9; ++a)
    EXPECT_EQ(anchors[45 + a], Shift(FromInclusive(expected[a]), 32, 16));
}

TEST(AnchorGridTest, RefusesBadOptions) {
  EXPECT_ERROR(AnchorsPerCell(Options("levels { sizes: 8 }"), 2),
               "2 feature maps");
  EXPECT_ERROR(AnchorsPerCell(
                   Options("levels { sizes: 8 } levels { sizes: [8, 9] }"), 2),
               "same number");
  EXPECT_ERROR(AnchorsPerCell(Options("levels { sizes: 0 }"), 1),
               "sizes must be positive");
  EXPECT_ERROR(AnchorsPerCell(Options("aspect_ratios: -1"), 1),
               "aspect_ratios");
  EXPECT_ERROR(MakeAnchorGrid({}, 8, 8, {{0, 1, 8}}), "does not suit");
}

TEST(SampleAnchorsTest, FillsQuotasWithOrWithoutObjects) {
  const AnchorGrid grid = MakeAnchorGrid({}, 160, 160, {{40, 40, 4}}).value();
  const Objects objects{
      .boxes = RandomBoxes({2, 60, 4}, {0, 0, 160, 160}, 24, 40, 1),
      .counts = Tensor::Of<int32_t>({2}, {60, 0}),
      .labels = Tensor::Full<int32_t>({2, 60}, 9)};
  const BoxTargets targets =
      SampleAnchors(grid, objects, {}, Tensor::Of<uint64_t>({2}, {1, 2}), {})
          .value();
  Ints labels(512, 0);
  std::fill_n(labels.begin(), 128, 1);
  EXPECT_EQ(targets.labels.ToVector<int32_t>(), labels);
  EXPECT_EQ(targets.counts.ToVector<int32_t>(), (Ints{256, 256}));
}

TEST(ProposeTest, LimitsAndSuppressesEachLevelApart) {
  for (const int64_t frames : {1, 3}) {
    std::vector<AnchorPredictions> predictions = {
        {Tensor::Zeros({2, 3, 5, 3}), Tensor::Zeros({2, 3, 5, 12 * frames})},
        {Tensor::Zeros({2, 2, 3, 3}), Tensor::Zeros({2, 2, 3, 12 * frames})}};
    for (int n = 0; n < 2; ++n) {
      std::ranges::copy(Floats{5, 4},
                        predictions[0].objectness[n].data<float>());
      predictions[0].objectness[n].data<float>()[44] = 3;
      std::ranges::copy(Floats{2, 6},
                        predictions[1].objectness[n].data<float>());
    }
    ProposalOptions options;
    options.set_train_pre_nms(2);
    // In the second image, clipping makes all boxes the same.
    const Tensor sizes = Tensor::Of<int32_t>({2, 2}, {96, 160, 8, 9});
    const Proposals proposals = Propose(TwoLevelGrid(frames), predictions,
                                        sizes, options, /*training=*/true)
                                    .value();
    EXPECT_EQ(proposals.scores.ToVector<float>(),
              (Floats{6, 5, 4, 2, 6, 5, 0, 0}));
    EXPECT_EQ(proposals.rois.counts.ToVector<int32_t>(), (Ints{4, 2}));
    EXPECT_EQ(ToBoxes(proposals.rois.boxes[0][0]),
              std::vector<Box>(frames, {0, 0, 32, 32}));
    EXPECT_EQ(ToBoxes(proposals.rois.boxes[1][1]),
              std::vector<Box>(frames, {0, 0, 9, 8}));

    predictions[1].deltas = predictions[0].deltas;
    EXPECT_ERROR(
        Propose(TwoLevelGrid(frames), predictions, sizes, options, true),
        "deltas must be");
  }
}

}  // namespace
}  // namespace frcnn
