#include <sstream>

#include "absl/strings/match.h"
#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/geometry/box.h"
#include "frcnn/models/config_text.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/trainer/checking/anchor_fit.h"
#include "frcnn/trainer/checking/batch_pictures.h"
#include "frcnn/trainer/checking/check_job.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

// One black picture of 128 x 64, with a red square under its one object.
roidb::Roidb OneSquare(int x, int y, int side) {
  Pixels pixels = {128, 64, std::vector<uint8_t>(size_t{3} * 128 * 64)};
  for (int i = 0; i < side * side; ++i)
    pixels.rgb[size_t{3} * ((y + i / side) * 128 + x + i % side)] = 200;
  roidb::Roidb roidb;
  roidb.add_categories()->set_name("cat");
  roidb::Image& image = *roidb.add_images();
  image.set_path("square.png");
  image.set_encoded(EncodeImage(pixels, ".png").value());
  image.set_width(128);
  image.set_height(64);
  image.add_objects()->set_label(1);
  *image.mutable_objects(0)->mutable_box() = MakeBox(x, y, x + side, y + side);
  return roidb;
}

ModelConfig Config(std::string_view text) {
  ModelConfig config;
  EXPECT_OK(ParseText(text, config));
  return config;
}

TEST(AnchorFitTest, FindsTheBestOfAllAnchors) {
  const ModelConfig config = Config("preprocess { short_side: 416 } rpn {}");
  const std::vector strides = {8, 16, 32, 64};
  const Tensor anchors = AnchorsFor(config, strides, {832, 416}).value().boxes;
  const auto corners = anchors.values<float>();
  for (uint64_t seed = 0; seed < 30; ++seed) {
    const RandomKey key(seed);
    const int side = 2 + key.Below(60, 0), x = key.Below(129 - side, 1),
              y = key.Below(65 - side, 2);
    const Box box(6.5f * x, 6.5f * y, 6.5f * (x + side), 6.5f * (y + side));
    float best = 0;
    for (size_t i = 0; i < corners.size(); i += 4)
      best = std::max(best, Iou(box, {corners[i], corners[i + 1],
                                      corners[i + 2], corners[i + 3]}));
    const ObjectSizes sizes =
        MeasureAnchorFit(OneSquare(x, y, side), config, strides)
            .value()
            .classes.at("cat");
    EXPECT_NEAR(sizes.sides[2], 6.5 * side, 1e-3);
    EXPECT_NEAR(sizes.mean_iou, best, 1e-6) << seed;
    EXPECT_EQ(sizes.covered, best >= 0.5);
  }
}

TEST(AnchorFitTest, GivesASizeAtWhichSmallObjectsAreCovered) {
  const roidb::Roidb roidb = OneSquare(30, 30, 4);
  const std::vector strides = {4, 8};
  const AnchorFit fit =
      MeasureAnchorFit(roidb, Config("preprocess { short_side: 64 } rpn {}"),
                       strides)
          .value();
  const Problem& problem = fit.findings.problems.at(0);
  EXPECT_EQ(problem.Line(),
            "Found 1 object too small for any anchor: square.png (4x4 after "
            "resizing)");
  EXPECT_TRUE(absl::StrContains(problem.remedy, "--size=384"))
      << problem.remedy;
  EXPECT_EQ(MeasureAnchorFit(
                roidb, Config("preprocess { short_side: 384 } rpn {}"), strides)
                .value()
                .all.covered,
            1);
}

TEST(BatchPicturesTest, ShowTheFlippedImageItsLabelAndItsAnchor) {
  const roidb::Roidb roidb = OneSquare(14, 15, 32);
  const ModelConfig config = Config(R"(
      preprocess { short_side: 64 flip_probability: 1 bgr: true }
      rpn { anchors { levels { sizes: 32 } aspect_ratios: 1 } })");
  const Minibatch batch = Loader::ForTraining(roidb, config.preprocess(), {})
                              .value()
                              .Load(0)
                              .value();
  const Pixels sheet =
      DrawBatch(batch, roidb, config, std::vector{16}).value().at(0);
  ASSERT_EQ(sheet.width, 256);
  using Rgb = std::array<int, 3>;
  const auto at = [&](int x, int y) {
    const uint8_t* pixel = &sheet.rgb[size_t{3} * (y * sheet.width + x)];
    return Rgb{pixel[0], pixel[1], pixel[2]};
  };
  EXPECT_EQ(at(30, 30), (Rgb{0, 0, 0}));
  EXPECT_EQ(at(83, 30), (Rgb{200, 0, 0}));
  // The label's left edge is at 82, and the anchor's at 80.
  EXPECT_GT(at(82, 30)[1], 0);
  EXPECT_EQ(at(128 + 80, 30), at(82, 30));
  EXPECT_EQ(at(128 + 82, 30), at(83, 30));
}

TEST(BatchPicturesTest, ShowMasksAndKeypointsWhereTheLoaderPutThem) {
  roidb::Roidb roidb = OneSquare(14, 15, 32);
  roidb::Object& object = *roidb.mutable_images(0)->mutable_objects(0);
  roidb::Polygon& left_half = *object.mutable_mask()->add_polygons();
  for (const double at : {14, 15, 30, 15, 30, 47, 14, 47})
    left_half.add_points(at);
  for (const float value : {40.f, 40.f, 2.f, 0.f, 0.f, 0.f})
    object.add_keypoints(value);
  const ModelConfig config =
      Config("preprocess { short_side: 128 flip_probability: 1 }");
  const std::vector<std::vector<std::string>> names = {{"left", "right"}};
  const LoaderOptions options = {
      .labels = {.masks = true, .keypoints = KeypointLayout::Of(names)}};
  const Minibatch batch =
      Loader::ForTraining(roidb, config.preprocess(), options)
          .value()
          .Load(0)
          .value();
  const Pixels sheet = DrawBatch(batch, roidb, config, {}).value().at(0);
  const auto is_drawn_on = [&](int x, int y) {
    return sheet.rgb[size_t{3} * (y * sheet.width + x) + 1] > 0;
  };
  // Doubled and mirrored, the mask spans x from 196 to 228.
  EXPECT_FALSE(is_drawn_on(195, 60));
  EXPECT_TRUE(is_drawn_on(196, 60));
  EXPECT_TRUE(is_drawn_on(176, 80));
  EXPECT_FALSE(is_drawn_on(176, 70));
}

class CheckJobTest : public testing::Test {
 protected:
  CheckJobTest() {
    for (int i = 0; i < 6; ++i) {
      EXPECT_OK(WriteFile(data / absl::StrCat(i, ".png"),
                          OneSquare(i, 0, 9).images(0).encoded()));
      EXPECT_OK(WriteFile(data / absl::StrCat(i, ".txt"),
                          i == 0 ? "1 0 0.5 0.5 0.5" : "0 0.5 0.5 0.25 0.5"));
    }
    EXPECT_OK(WriteFile(data / "classes.txt", "猫\na \"dog\"\nowl"));
  }

  absl::Status Check() {
    ProgressLine progress(text, /*terminal=*/false);
    return RunCheckJob(job, progress);
  }

  const fs::path data = FreshDirectory("data"), out = FreshDirectory("out");
  CheckJob job = {.data = {.data = data},
                  .preset = "faster_rcnn_tiny",
                  .json = out / "report.json",
                  .draw = out / "drawn",
                  .save_roidb = out / "saved.roidb"};
  std::ostringstream text;
};

TEST_F(CheckJobTest, ReportsDrawsAndSaves) {
  ASSERT_OK(Check());
  const Json report = Json::parse(ReadFile(job.json).value());
  EXPECT_EQ(report["images"], 6);
  EXPECT_EQ(report["objects"], 6);
  EXPECT_EQ(report["classes"], (Json{{"猫", 5}, {"a \"dog\"", 1}, {"owl", 0}}));
  EXPECT_EQ(report["sizes"]["median"],
            report["sizes"]["short_side"].get<int>() / 2.0);
  ASSERT_EQ(report["problems"].size(), 1);
  EXPECT_EQ(report["problems"][0]["cases"][0]["file"],
            (data / "0.png").string());
  EXPECT_TRUE(absl::StrContains(text.str(), "Clipped 1 box")) << text.str();
  EXPECT_EQ(ListImages(job.draw).value().size(), 16);
  EXPECT_EQ(
      Fingerprint(LoadForTraining({.data = job.save_roidb}).value().train),
      Fingerprint(LoadForTraining(job.data).value().train));
  EXPECT_OK(Check());
}

TEST_F(CheckJobTest, CountsDataThatCannotBeTrainedOn) {
  fs::remove(data / "3.png");
  EXPECT_ERROR(Check(), "3.jpg (not found)");
  const Json report = Json::parse(ReadFile(job.json).value());
  EXPECT_EQ(report["trainable"], false);
  EXPECT_EQ(report["objects"], 6);
  EXPECT_EQ(report["problems"][0]["fatal"], true);
  EXPECT_FALSE(fs::exists(job.save_roidb));
}

TEST_F(CheckJobTest, NeverReplacesLabels) {
  job.json = data / "classes.txt";
  EXPECT_ERROR(Check(), "not an earlier report");
  job.json.clear();
  job.save_roidb = data / "0.txt";
  EXPECT_ERROR(Check(), "must end in .roidb");
}

}  // namespace

}  // namespace frcnn
