#include "frcnn/anchors/classic_layers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/classic_boxes.h"
#include "frcnn/ops/golden_testing.h"
#include "frcnn/tensor/testing.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;
using Json = nlohmann::json;

AnchorGrid Grid(int64_t height, int64_t width) {
  return MakeAnchorGrid(ClassicAnchorOptions(), 16 * height, 16 * width,
                        {{height, width, 16}})
      .value();
}

Tensor Rows(int64_t columns, const Floats& values) {
  return Tensor::Of({std::ssize(values) / columns, columns}, values);
}

// For one image of 480 x 640, unless `im_info` is given.
DenseAnchorTargets Targets(
    const Floats& gt_boxes, uint64_t key = 1,
    const AnchorTargetOptions& options = ClassicAnchorTargetOptions(),
    const Floats& im_info = {480, 640, 1}) {
  return AnchorTargetLayer(Grid(im_info[0] / 16, im_info[1] / 16),
                           Rows(5, gt_boxes), Rows(3, im_info),
                           Tensor::Of<uint64_t>({1}, {key}), options)
      .value();
}

int64_t Count(const DenseAnchorTargets& targets, int32_t label) {
  return std::ranges::count(targets.labels.values<int32_t>(), label);
}

TEST(AnchorTargetLayerTest, GivesTheOriginalsBlobs) {
  const Json cases =
      Json::parse(ReadFile("anchors/testdata/anchor_targets.json").value());
  ASSERT_EQ(cases.size(), 4);
  for (const Json& golden : cases) {
    SCOPED_TRACE(golden["name"].get<std::string>());
    const Json& settings = golden["options"];
    AnchorTargetOptions options = ClassicAnchorTargetOptions();
    options.set_samples(10000);
    options.set_allowed_border(settings.value("allowed_border", 0));
    options.set_clobber_positives(settings.value("clobber_positives", false));
    if (settings.contains("positive_weight"))
      options.set_positive_weight(settings["positive_weight"]);
    Floats gt_boxes;
    for (const Json& row : golden["gt_boxes"])
      gt_boxes.insert(gt_boxes.end(), row.begin(), row.end());
    const DenseAnchorTargets targets =
        AnchorTargetLayer(
            Grid(golden["feature_hw"][0], golden["feature_hw"][1]),
            Rows(5, gt_boxes),
            Rows(3, {golden["image_hw"][0], golden["image_hw"][1], 1}),
            Tensor::Of<uint64_t>({1}, {1}), options)
            .value();

    EXPECT_EQ(targets.labels.shape(), golden["labels"]["shape"].get<Shape>());
    EXPECT_EQ(targets.labels.ToVector<int32_t>(),
              golden["labels"]["values"].get<Ints>());
    EXPECT_TRUE(AllNear(targets.bbox_targets,
                        GoldenTensor(golden["bbox_targets"]), 1e-6));
    EXPECT_TRUE(AllNear(targets.bbox_inside_weights,
                        GoldenTensor(golden["bbox_inside_weights"]), 0));
    EXPECT_TRUE(AllNear(targets.bbox_outside_weights,
                        GoldenTensor(golden["bbox_outside_weights"]), 1e-7));
  }
}

TEST(AnchorTargetLayerTest, SubsamplesEachKindUniformly) {
  const Floats object = {60, 50, 190, 180, 1};
  AnchorTargetOptions options = ClassicAnchorTargetOptions();
  options.set_positive_iou(0.5f);
  options.set_samples(10000);
  const DenseAnchorTargets all = Targets(object, 0, options, {256, 256, 1});
  options.set_samples(10);
  constexpr int kDraws = 1000;
  Ints drawn(all.labels.size());
  for (int key = 0; key < kDraws; ++key) {
    const Ints labels =
        Targets(object, key, options, {256, 256, 1}).labels.ToVector<int32_t>();
    for (size_t i = 0; i < labels.size(); ++i) drawn[i] += labels[i] >= 0;
  }
  const std::array<double, 2> chances = {5.0 / Count(all, 0),
                                         5.0 / Count(all, 1)};
  for (size_t i = 0; i < drawn.size(); ++i) {
    const int32_t label = all.labels.data<int32_t>()[i];
    const double chance = label < 0 ? 0 : chances[label];
    ASSERT_LT(chance, 0.5);
    // Five standard deviations.
    EXPECT_NEAR(drawn[i], kDraws * chance,
                5 * std::sqrt(kDraws * chance * (1 - chance)));
  }
}

TEST(ProposalLayerTest, GivesTheOriginalsProposals) {
  const Json golden =
      Json::parse(ReadFile("anchors/testdata/proposals.json").value());
  const Tensor foreground = GoldenTensor(golden["foreground_scores"]);
  Floats scores = foreground.ToVector<float>();
  for (float& score : scores) score = 1 - score;
  scores.insert(scores.end(), foreground.values<float>().begin(),
                foreground.values<float>().end());
  ProposalOptions options = ClassicProposalOptions();
  options.set_test_pre_nms(golden["pre_nms_top_n"]);
  options.set_test_post_nms(golden["post_nms_top_n"]);
  const ClassicProposals proposals =
      ProposalLayer(Grid(12, 16), Tensor::Of({1, 18, 12, 16}, scores),
                    GoldenTensor(golden["deltas"]), Rows(3, golden["im_info"]),
                    options, /*training=*/false)
          .value();
  EXPECT_TRUE(AllNear(proposals.scores, GoldenTensor(golden["scores"]), 0));
  EXPECT_TRUE(AllNear(proposals.rois, GoldenTensor(golden["rois"]), 1e-3));
}

TEST(ProposalLayerTest, DropsSmallBoxesByScaleAndBeforeTheLimit) {
  // The best anchor, which is 184 x 96, shrinks to a quarter of its height.
  const Tensor scores = Tensor::Zeros({1, 18, 1, 1});
  std::ranges::copy(Floats{0.9f, 0.8f}, scores.data<float>() + 9);
  const Tensor deltas = Tensor::Zeros({1, 36, 1, 1});
  std::ranges::copy(Floats{1, 1, 0, std::log(0.25f)}, deltas.data<float>());
  ProposalOptions options = ClassicProposalOptions();
  options.set_test_pre_nms(1);
  const auto kept = [&](float scale) {
    return ProposalLayer(Grid(1, 1), scores, deltas, Rows(3, {500, 500, scale}),
                         options, false)
        .value()
        .scores.ToVector<float>();
  };
  EXPECT_EQ(kept(1.4f), Floats{0.9f});
  EXPECT_EQ(kept(1.6f), Floats{0.8f});
  options.set_drop_small_first(false);
  EXPECT_EQ(kept(1.6f), Floats{});
  options.set_test_pre_nms(0);
  options.set_nms_iou(1);
  EXPECT_EQ(kept(1.6f).size(), 8);
  options.set_scale_min_side(false);
  EXPECT_EQ(kept(1.6f).size(), 9);
}

TEST(ClassicLayersTest, RefuseBadArguments) {
  const Tensor keys = Tensor::Of<uint64_t>({1}, {1});
  const Tensor im_info = Rows(3, {32, 32, 1});
  const Tensor object = Rows(5, {1, 1, 9, 9, 1});
  EXPECT_ERROR(
      AnchorTargetLayer(Grid(2, 2), Rows(5, {1, 1, 9, 9, 0.5f}), im_info, keys),
      "class 0.5");
  EXPECT_ERROR(
      AnchorTargetLayer(Grid(2, 2), object, Rows(3, {32, 32, 0}), keys),
      "im_info");
  EXPECT_ERROR(
      AnchorTargetLayer(Grid(2, 2), object, Rows(3, Floats(6, 32)), keys),
      "do not suit");
  AnchorTargetOptions options;
  options.set_positive_weight(1);
  EXPECT_ERROR(AnchorTargetLayer(Grid(2, 2), object, im_info, keys, options),
               "positive_weight");
  EXPECT_ERROR(ProposalLayer(Grid(2, 2), Tensor::Zeros({1, 9, 2, 2}),
                             Tensor::Zeros({1, 36, 2, 2}), im_info, {}, false),
               "scores must be");
}

TEST(OriginalDefectTest, RpnLayersTakeAnyBatch) {
  const AnchorGrid grid = Grid(20, 25);
  const Tensor im_info = Rows(3, {320, 400, 1, 250, 333, 2});
  const Tensor gt_boxes =
      Tensor::Of<float>({2, 2, 5}, {9,  9,  150, 200, 1, 200, 30, 380, 150, 2,
                                    40, 50, 190, 170, 1, 0,   0,  0,   0,   0});
  const Tensor keys = Tensor::Of<uint64_t>({2}, {5, 6});
  const Tensor scores = RandomTensor({2, 18, 20, 25}, 1);
  const Tensor deltas = RandomTensor({2, 36, 20, 25}, 2, 0.3f);
  const ProposalOptions options = ClassicProposalOptions();
  const DenseAnchorTargets targets =
      AnchorTargetLayer(grid, gt_boxes, im_info, keys).value();
  const BoxSets rois = FromClassicRois(ProposalLayer(grid, scores, deltas,
                                                     im_info, options, false)
                                           .value()
                                           .rois,
                                       2)
                           .value();
  for (int n = 0; n < 2; ++n) {
    const Tensor info = im_info.Slice(n, n + 1);
    const DenseAnchorTargets alone =
        AnchorTargetLayer(grid, gt_boxes[n], info, keys.Slice(n, n + 1))
            .value();
    EXPECT_EQ(targets.labels[n].ToVector<int32_t>(),
              alone.labels.ToVector<int32_t>());
    EXPECT_TRUE(AllNear(targets.bbox_targets[n], alone.bbox_targets[0], 0));
    EXPECT_TRUE(AllNear(targets.bbox_outside_weights[n],
                        alone.bbox_outside_weights[0], 0));
    const Tensor own =
        ProposalLayer(grid, scores.Slice(n, n + 1), deltas.Slice(n, n + 1),
                      info, options, false)
            .value()
            .rois;
    EXPECT_TRUE(AllNear(rois.boxes[n].Slice(0, 300),
                        FromClassicRois(own, 1).value().boxes[0], 0));
  }
}

TEST(OriginalDefectTest, AnObjectThatOverlapsNoAnchorMakesNoPositive) {
  // No anchor that lies inside the image reaches its corner.
  const DenseAnchorTargets targets = Targets({0, 0, 1, 1, 1});
  EXPECT_EQ(Count(targets, 1), 0);
  EXPECT_EQ(Count(targets, 0), 256);
}

TEST(OriginalDefectTest, AnImageWithNoObjectGivesNegatives) {
  const DenseAnchorTargets targets = Targets({});
  EXPECT_EQ(Count(targets, 0), 256);
  EXPECT_EQ(Dot(targets.bbox_targets, targets.bbox_targets), 0);
}

TEST(OriginalDefectTest, AnImageWithNoInsideAnchorIsIgnored) {
  const DenseAnchorTargets targets =
      Targets({1, 1, 30, 30, 1}, 1, ClassicAnchorTargetOptions(), {32, 32, 1});
  EXPECT_EQ(Count(targets, -1), 36);
  EXPECT_EQ(Dot(targets.bbox_outside_weights, targets.bbox_outside_weights), 0);
}

TEST(OriginalDefectTest, NegativesNeitherRepeatNorOverwritePositives) {
  const Floats object = {100, 100, 230, 230, 1};
  AnchorTargetOptions everything = ClassicAnchorTargetOptions();
  everything.set_samples(100000);
  const int64_t positives = Count(Targets(object, 0, everything), 1);
  ASSERT_GT(positives, 0);
  for (int key = 0; key < 20; ++key) {
    const DenseAnchorTargets targets = Targets(object, key);
    EXPECT_EQ(Count(targets, 1), positives);
    EXPECT_EQ(Count(targets, 0), 256 - positives);
  }
}

TEST(OriginalDefectTest, ZeroDeltasGiveTheAnchorAndHugeOnesAreClamped) {
  AnchorOptions one_anchor = ClassicAnchorOptions();
  one_anchor.mutable_levels(0)->mutable_sizes()->Resize(1, 0);
  one_anchor.mutable_levels(0)->set_sizes(0, 16);
  one_anchor.add_aspect_ratios(1);
  const auto decode = [&](const Floats& deltas) {
    return ProposalLayer(
               MakeAnchorGrid(one_anchor, 16, 16, {{1, 1, 16}}).value(),
               Tensor::Zeros({1, 2, 1, 1}), Tensor::Of({1, 4, 1, 1}, deltas),
               Rows(3, {5000, 5000, 1}), {}, false)
        .value()
        .rois;
  };
  EXPECT_TRUE(AllNear(decode({0, 0, 0, 0}), Rows(5, {0, 0, 0, 15, 15}), 0));
  // 1,000 pixels wide, around the anchor's centre at 8.
  EXPECT_TRUE(
      AllNear(decode({0, 0, 500, 0}), Rows(5, {0, 0, 0, 507, 15}), 1e-3));
}

}  // namespace
}  // namespace frcnn
