#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/anchors/anchor_targets.h"
#include "frcnn/anchors/proposals.h"
#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/tensor/testing.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;
using Json = nlohmann::json;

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

Box FromInclusive(const Box& box) {
  return {box.x1, box.y1, box.x2 + 1, box.y2 + 1};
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

TEST(SampleAnchorsTest, GivesTheOriginalsTargets) {
  const Json cases =
      Json::parse(ReadFile("anchors/testdata/anchor_targets.json").value());
  ASSERT_EQ(cases.size(), 4);
  for (const Json& golden : cases) {
    SCOPED_TRACE(golden["name"].get<std::string>());
    std::vector<Box> objects;
    for (const Json& box : golden["gt_boxes"])
      objects.push_back(FromInclusive({box[0], box[1], box[2], box[3]}));
    AnchorTargetOptions options;
    options.set_samples(10000);
    options.set_allowed_border(golden.value("allowed_border", 0));
    options.set_clobber_positives(golden.value("clobber_positives", false));
    const BoxTargets targets =
        SampleAnchors(
            ClassicGrid(golden["feature_hw"][0], golden["feature_hw"][1]),
            {BoxTensor(objects)},
            Tensor::Of({1, 2}, golden["image_hw"].get<Ints>()),
            Tensor::Of<uint64_t>({1}, {1}), options)
            .value();

    const int positives = targets.positive_counts.data<int32_t>()[0];
    const int count = targets.counts.data<int32_t>()[0];
    EXPECT_EQ(targets.indices[0].Slice(0, positives).ToVector<int32_t>(),
              golden["positives"].get<Ints>());
    EXPECT_EQ(targets.indices[0].Slice(positives, count).ToVector<int32_t>(),
              golden["negatives"].get<Ints>());
    const Floats deltas = golden["deltas"];
    EXPECT_LT(RelativeError(targets.deltas[0].Slice(0, positives),
                            Tensor::Of({std::ssize(deltas) / 4, 4}, deltas)),
              1e-5);
  }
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

TEST(SampleAnchorsTest, SamplesNothingIfNoAnchorIsInside) {
  AnchorTargetOptions options;
  options.set_allowed_border(0);
  const BoxTargets targets =
      SampleAnchors(ClassicGrid(2, 2), {BoxTensor({{1, 1, 30, 30}})},
                    Tensor::Of<int32_t>({1, 2}, {32, 32}),
                    Tensor::Of<uint64_t>({1}, {1}), options)
          .value();
  EXPECT_EQ(targets.labels.ToVector<int32_t>(), Ints(256, -1));
}

TEST(ProposeTest, GivesTheOriginalsProposals) {
  const Json golden =
      Json::parse(ReadFile("anchors/testdata/proposals.json").value());
  const int height = golden["feature_hw"][0];
  const int width = golden["feature_hw"][1];
  const Floats image = golden["im_info"];
  const AnchorPredictions predictions{
      Tensor::Of({1, height, width, 9}, golden["objectness"].get<Floats>()),
      Tensor::Of({1, height, width, 36}, golden["deltas"].get<Floats>())};
  ProposalOptions options;
  options.set_test_pre_nms(golden["pre_nms_top_n"]);
  options.set_test_post_nms(golden["post_nms_top_n"]);
  options.set_nms_iou(golden["nms_threshold"]);
  options.set_min_side(golden["min_size"].get<float>() * image[2]);
  const Proposals proposals =
      Propose(ClassicGrid(height, width), {&predictions, 1},
              Tensor::Of({1, 2}, Ints(image.begin(), image.begin() + 2)),
              options, /*training=*/false)
          .value();

  EXPECT_EQ(proposals.scores.ToVector<float>(), golden["scores"].get<Floats>());
  const Floats corners = golden["boxes"];
  ASSERT_EQ(proposals.rois.boxes.size(), corners.size());
  for (size_t i = 0; i < corners.size(); ++i) {
    EXPECT_NEAR(proposals.rois.boxes.data<float>()[i],
                corners[i] + (i % 4 >= 2), 1e-3)
        << i;
  }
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
