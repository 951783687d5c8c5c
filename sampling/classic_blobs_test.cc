// The classic blobs, and the roidb's overlaps, statistics and filter.

#include "frcnn/sampling/classic_blobs.h"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/proposals.h"
#include "frcnn/data/records.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/ops/golden_testing.h"
#include "frcnn/ops/rows.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/sampling/roidb_targets.h"
#include "frcnn/tensor/safetensors.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;
using Json = nlohmann::json;

// The boxes are inclusive.
void AddImage(const Pixels& pixels, const std::vector<Box>& objects,
              const Ints& labels, const std::vector<Box>& proposals,
              roidb::Roidb& roidb) {
  roidb::Image& image = *roidb.add_images();
  image.set_path(std::to_string(roidb.images_size() - 1));
  image.set_encoded(EncodeUncompressedPng(pixels).value());
  image.set_width(pixels.width);
  image.set_height(pixels.height);
  for (size_t i = 0; i < objects.size(); ++i) {
    const Box box = FromInclusive(objects[i]);
    roidb::Object& object = *image.add_objects();
    *object.mutable_box() = MakeBox(box.x1, box.y1, box.x2, box.y2);
    object.set_label(labels[i]);
    while (roidb.categories_size() < labels[i]) roidb.add_categories();
  }
  for (const Box& inclusive : proposals) {
    const Box box = FromInclusive(inclusive);
    for (const float corner : {box.x1, box.y1, box.x2, box.y2})
      image.mutable_proposals()->add_boxes(corner);
  }
  PrepareProposals(image);
}

Pixels Black(int width, int height) {
  return {width, height, std::vector<uint8_t>(size_t{3} * width * height)};
}

// Room for all the foreground and background.
RoiSamplingOptions TakeAll() {
  RoiSamplingOptions options = FastRcnnSamplingOptions();
  options.set_samples(1000);
  return options;
}

class OriginalRoidbTest : public testing::Test {
 protected:
  OriginalRoidbTest() {
    const auto boxes = [](const Json& rows) {
      std::vector<Box> result;
      for (const Json& row : rows)
        result.push_back({row[0], row[1], row[2], row[3]});
      return result;
    };
    for (const Json& image : golden_["images"]) {
      AddImage(Black(image["image_hw"][1], image["image_hw"][0]),
               boxes(image["gt_boxes"]), image["gt_classes"],
               boxes(image["proposals"]), roidb_);
    }
  }

  // The original's rows of image `n` in the order of a sample: the foreground
  // and then the background, each with the objects after the proposals.
  Tensor Expected(int n, const std::string& name) const {
    const Floats overlaps = golden_["images"][n]["max_overlaps"]["values"];
    Ints order(overlaps.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::rotate(order, order.begin() + roidb_.images(n).objects_size());
    std::ranges::stable_sort(order, {},
                             [&](int i) { return overlaps[i] < 0.5f; });
    const Tensor rows = GoldenTensor(golden_["images"][n][name]);
    return GatherRows(rows.Reshaped({1, rows.dim(0), rows.dim(1)}),
                      Tensor::Of({1, rows.dim(0)}, order))
        .value()[0];
  }

  RoiTargetBlobs Blobs(int n, RoiBlobOptions options) const {
    PreprocessOptions preprocess = ClassicPreprocessOptions();
    preprocess.set_short_side(24);
    Minibatch batch =
        Loader::ForEvaluation(roidb_, preprocess, {.proposals = true})
            ->Load(n)
            .value();
    batch.random_keys = Tensor::Of<uint64_t>({1}, {1});
    options.sampling = TakeAll();
    options.sampling.set_min_background_iou(0);
    return MakeRoiBlobs(roidb_, batch, options).value().targets;
  }

  const Json golden_ =
      Json::parse(ReadFile("sampling/testdata/roidb_targets.json").value());
  roidb::Roidb roidb_;
};

TEST_F(OriginalRoidbTest, HasTheOriginalsOverlaps) {
  for (int n = 0; n < 2; ++n) {
    const roidb::Proposals& proposals = roidb_.images(n).proposals();
    const auto matches = [&](const auto& values, const std::string& name) {
      const Tensor all = GoldenTensor(golden_["images"][n][name]);
      return AllNear(
          Tensor::Of({values.size()}, Floats(values.begin(), values.end())),
          all.Slice(roidb_.images(n).objects_size(), all.size()), 1e-6);
    };
    EXPECT_TRUE(matches(proposals.max_overlaps(), "max_overlaps"));
    EXPECT_TRUE(matches(proposals.max_labels(), "max_classes"));
  }
}

TEST_F(OriginalRoidbTest, HasTheOriginalsStatisticsAndTargets) {
  const DeltaStatistics statistics =
      MeasureDeltas(roidb_, {}, /*mirrored=*/false).value();
  EXPECT_TRUE(AllNear(statistics.means, GoldenTensor(golden_["means"]), 1e-7));
  EXPECT_TRUE(AllNear(statistics.deviations.Slice(1, 4),
                      GoldenTensor(golden_["stds"]).Slice(1, 4), 1e-7));
  for (int n = 0; n < 2; ++n) {
    const RoiTargetBlobs blobs = Blobs(n, {.statistics = statistics});
    EXPECT_TRUE(AllNear(blobs.bbox_targets, Expected(n, "bbox_targets"), 1e-5));
    EXPECT_TRUE(AllNear(blobs.bbox_inside_weights,
                        Expected(n, "bbox_inside_weights"), 0));

    const Tensor raw = Expected(n, "raw_bbox_targets");
    const Tensor unweighted = Blobs(n, {.coder = {}}).bbox_targets;
    const Tensor restored =
        DenormalizeDeltas(blobs.bbox_targets, statistics).value();
    for (int64_t row = 0; row < raw.dim(0); ++row) {
      const int64_t label = blobs.labels.data<int32_t>()[row];
      EXPECT_EQ(label, raw[row].data<float>()[0]);
      for (const Tensor& deltas : {unweighted, restored})
        EXPECT_TRUE(AllNear(deltas[row].Slice(4 * label, 4 * label + 4),
                            raw[row].Slice(1, 5), 1e-6));
    }
  }
}

class ClassicBlobsTest : public testing::Test {
 protected:
  ClassicBlobsTest() {
    for (const std::string n : {"0.", "1."}) {
      const Tensor& rgb = oracle_.at(n + "rgb");
      AddImage({static_cast<int>(rgb.dim(1)), static_cast<int>(rgb.dim(0)),
                rgb.ToVector<uint8_t>()},
               ToBoxes(oracle_.at(n + "objects")),
               oracle_.at(n + "labels").ToVector<int32_t>(),
               ToBoxes(oracle_.at(n + "proposals")), roidb_);
    }
    preprocess_.set_short_side(32);
    preprocess_.set_max_long_side(60);
    preprocess_.set_group_by_aspect(false);
  }

  Loader Training(int batch_size) const {
    return Loader::ForTraining(roidb_, preprocess_,
                               {.batch_size = batch_size, .proposals = true})
        .value();
  }

  // The first image as it is, and then the second, mirrored.
  Minibatch OraclesBatch() const {
    const Loader loader = Training(2);
    for (int step = 0;; ++step) {
      Minibatch batch = loader.Load(step).value();
      const auto is = [&](int n) {
        return batch.sources[n].index == n &&
               batch.sources[n].transform.flip == (n == 1);
      };
      if (is(0) && is(1)) return batch;
    }
  }

  const TensorMap oracle_ =
      ReadSafetensors("sampling/testdata/minibatch.safetensors")
          .value()
          .tensors;
  roidb::Roidb roidb_;
  PreprocessOptions preprocess_ = ClassicPreprocessOptions();
};

TEST_F(ClassicBlobsTest, RpnModeAgreesWithNumpyAndOpenCv) {
  const Minibatch batch = OraclesBatch();
  const RpnBlobs blobs = MakeRpnBlobs(roidb_, batch).value();
  // On a scale of 255.
  EXPECT_TRUE(AllNear(blobs.data, oracle_.at("data"), 1e-3));
  EXPECT_TRUE(AllNear(blobs.im_info, oracle_.at("im_info"), 0));
  EXPECT_TRUE(AllNear(blobs.gt_boxes, oracle_.at("gt_boxes"), 1e-5));
  EXPECT_TRUE(AllNear(MakeRpnBlobs(roidb_, batch, Layout::kNhwc).value().data,
                      blobs.data.Permuted({0, 2, 3, 1}), 0));
}

TEST_F(ClassicBlobsTest, ProposalModeAgreesWithNumpyAndOpenCv) {
  RoiBlobOptions options{.sampling = TakeAll()};
  options.statistics =
      MeasureDeltas(roidb_, options.sampling, /*mirrored=*/true).value();
  EXPECT_TRUE(AllNear(options.statistics.means, oracle_.at("means"), 1e-6));
  EXPECT_TRUE(
      AllNear(options.statistics.deviations, oracle_.at("deviations"), 1e-6));
  // Neither mode sees a difficult object, though it covers the image.
  roidb::Object& difficult = *roidb_.mutable_images(0)->add_objects();
  *difficult.mutable_box() = MakeBox(0, 0, 37, 23);
  difficult.set_label(1);
  difficult.set_difficult(true);
  const Minibatch batch = OraclesBatch();
  EXPECT_TRUE(AllNear(MakeRpnBlobs(roidb_, batch).value().gt_boxes,
                      oracle_.at("gt_boxes"), 1e-5));

  for (const std::string prefix : {"", "no_objects."}) {
    options.sampling.set_exclude_objects(!prefix.empty());
    const auto [data, blobs] = MakeRoiBlobs(roidb_, batch, options).value();
    EXPECT_TRUE(AllNear(data, oracle_.at("data"), 1e-3));
    EXPECT_TRUE(AllNear(blobs.rois, oracle_.at(prefix + "rois"), 1e-5));
    EXPECT_EQ(blobs.labels.ToVector<int32_t>(),
              oracle_.at(prefix + "labels").ToVector<int32_t>());
    EXPECT_TRUE(
        AllNear(blobs.bbox_targets, oracle_.at(prefix + "bbox_targets"), 1e-5));
    EXPECT_TRUE(
        AllNear(blobs.bbox_inside_weights, oracle_.at(prefix + "weights"), 0));
    EXPECT_TRUE(
        AllNear(blobs.bbox_outside_weights, oracle_.at(prefix + "weights"), 0));
  }
}

TEST_F(ClassicBlobsTest, KeepsEachImagesQuotaAtAnyBatchSize) {
  for (const bool rounded : {false, true}) {
    RoiBlobOptions options;
    options.sampling.set_samples(7);
    options.sampling.set_min_background_iou(0);
    options.sampling.set_round_quota(rounded);
    const RoiTargetBlobs blobs =
        MakeRoiBlobs(roidb_, Training(5).Load(0).value(), options)
            .value()
            .targets;
    ASSERT_EQ(blobs.rois.dim(0), 35);
    for (int row = 0; row < 35; ++row) {
      EXPECT_EQ(blobs.rois[row].data<float>()[0], row / 7);
      EXPECT_EQ(blobs.labels.data<int32_t>()[row] > 0,
                row % 7 < (rounded ? 2 : 1));
    }
  }
}

TEST_F(ClassicBlobsTest, AnEpochHasEachImageBothWaysAtDrawnScales) {
  for (const int side : {10, 20}) preprocess_.add_train_short_sides(side);
  const Loader loader = Training(1);
  ASSERT_EQ(loader.steps_per_epoch(), 4);
  std::set<float> scales;
  for (int epoch = 0; epoch < 8; ++epoch) {
    std::set<std::pair<int64_t, bool>> entries;
    for (int step = 4 * epoch; step < 4 * epoch + 4; ++step) {
      const Minibatch batch = loader.Load(step).value();
      const ImageTransform& transform = batch.sources[0].transform;
      entries.emplace(batch.sources[0].index, transform.flip);
      scales.insert(
          MakeRpnBlobs(roidb_, batch).value().im_info.data<float>()[2]);
      EXPECT_NEAR(transform.Invert(transform.Apply(MakeBox(2, 3, 8, 9))).x1(),
                  2, 1e-9);
      EXPECT_LE(
          transform.Invert(MakeBox(0, 0, 1, transform.resized.height)).y2(),
          transform.original.height);
    }
    EXPECT_EQ(entries.size(), 4);
  }
  EXPECT_EQ(scales,
            (std::set<float>{10.0f / 23, 20.0f / 23, 10.0f / 21, 20.0f / 21}));
}

TEST_F(ClassicBlobsTest, RefusesBatchesThatCannotGiveThem) {
  const Minibatch unshuffled =
      Loader::ForEvaluation(roidb_, preprocess_)->Load(0).value();
  EXPECT_ERROR(MakeRoiBlobs(roidb_, unshuffled), "training batch");
  EXPECT_ERROR(MakeRpnBlobs(roidb::Roidb(), unshuffled), "this roidb");
  preprocess_.set_scaling(PreprocessOptions::TORCHVISION);
  EXPECT_ERROR(MakeRpnBlobs(roidb_, Training(1).Load(0).value()),
               "scaling: CLASSIC");
}

TEST(RoidbTargetsTest, RemovesImagesWithNothingToSample) {
  roidb::Roidb all;
  const Box object{0, 0, 9, 9};
  AddImage(Black(30, 30), {}, {}, {}, all);
  AddImage(Black(30, 30), {}, {}, {object}, all);
  AddImage(Black(30, 30), {object}, {1}, {object, {20, 20, 29, 29}}, all);
  AddImage(Black(30, 30), {object}, {1}, {{5, 0, 14, 9}}, all);
  const auto kept = [&](const RoiSamplingOptions& options) {
    roidb::Roidb roidb = all;
    const int removed = RemoveUselessImages(options, roidb).value();
    EXPECT_EQ(removed + roidb.images_size(), 4);
    std::string names;
    for (const roidb::Image& image : roidb.images()) names += image.path();
    return names;
  };
  EXPECT_EQ(kept({}), "123");
  RoiSamplingOptions options = FastRcnnSamplingOptions();
  EXPECT_EQ(kept(options), "23");
  options.set_exclude_objects(true);
  EXPECT_EQ(kept(options), "3");

  // Only the objects' own boxes are foreground, so there is no spread.
  EXPECT_EQ(MeasureDeltas(all, {}, true).value().deviations.ToVector<float>(),
            Floats(8, 1));
  options.set_min_background_iou(0.6f);
  EXPECT_ERROR(RemoveUselessImages(options, all), "lowest IoU");
}

}  // namespace
}  // namespace frcnn
