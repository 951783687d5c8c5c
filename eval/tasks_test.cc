// Masks, keypoints and tracks. testdata/make_task_fixtures.py makes the files.

#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/raster.h"
#include "frcnn/data/rle.h"
#include "frcnn/eval/report.h"
#include "frcnn/eval/sigmas.h"
#include "frcnn/eval/testing.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

// value() throws, which fails the test.
// NOLINTBEGIN(bugprone-unchecked-optional-access)

namespace frcnn {
namespace {

using testing::HasSubstr;

ScoredCase Parse(std::string_view text) {
  roidb::Roidb both;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &both));
  if (both.categories().empty()) both.add_categories()->set_name("cat");
  for (roidb::Image& image : *both.mutable_images()) {
    for (roidb::Object& object : *image.mutable_objects()) {
      if (!object.has_label()) object.set_label(1);
    }
  }
  return ScoredCase(both);
}

absl::StatusOr<Scores> ScoreText(std::string_view text,
                                 const ScoreOptions& options = {}) {
  const ScoredCase parsed = Parse(text);
  return Score(parsed.truth, parsed.detections, options);
}

std::string Fixture(std::string_view name) {
  const char* folder = std::getenv("FRCNN_FIXTURES");
  return ReadFile(std::filesystem::path(folder ? folder : "eval/testdata") /
                  name)
      .value();
}

// The figures in the first line of `fixture`.
auto EqualsReference(const std::string& fixture) {
  std::istringstream line(fixture.substr(1, fixture.find('\n')));
  return testing::Pointwise(
      testing::DoubleNear(1e-9),
      std::vector<double>(std::istream_iterator<double>(line), {}));
}

TEST(RasterTest, EqualsPycocotoolsInEveryPixel) {
  const ScoredCase pairs = Parse(Fixture("rasters.txtpb"));
  ASSERT_GE(pairs.truth.images_size(), 80);
  for (const roidb::Image& image : pairs.truth.images()) {
    const roidb::Mask& expected = image.objects(1).mask();
    const Raster ours(image.objects(0).mask(), image.height(), image.width());
    const Raster theirs(expected, image.height(), image.width());
    ASSERT_EQ(ours.runs(), theirs.runs()) << image.ShortDebugString();
    ASSERT_EQ(ours.area(), RunsArea(expected.runs()));
    ASSERT_EQ(ours.Shared(theirs), ours.area());
    if (ours.area() == 0) continue;
    const roidb::Box box = MaskExtent(expected);
    ASSERT_EQ(ours.extent(), Box(box.x1(), box.y1(), box.x2(), box.y2()));
  }
}

TEST(RasterTest, FarVerticesCostNothing) {
  roidb::Mask mask;
  roidb::Polygon& ring = *mask.add_polygons();
  for (const double value : {-1e300, -1e300, 1e300, -1e300, 0.0, 1e300})
    ring.add_points(value);
  EXPECT_EQ(Raster(mask, 20, 30).area(), 600);
}

TEST(MaskTest, EqualsPycocotools) {
  const std::string fixture = Fixture("masks.txtpb");
  const CocoScores s = ScoreText(fixture).value().segm.value();
  EXPECT_THAT((std::vector{s.ap, s.ap50, s.ap75, s.ap_small, s.ap_medium,
                           s.ap_large, s.ar1, s.ar10, s.ar100, s.ar_small,
                           s.ar_medium, s.ar_large}),
              EqualsReference(fixture));
}

TEST(MaskTest, AnObjectWithoutAMaskExcusesADetection) {
  const Scores scores = ScoreText(R"(images { height: 2 width: 4
    objects { box { x2: 2 y2: 2 } }
    objects { box { x2: 2 y2: 2 } score: 0.9
              mask { runs { height: 2 width: 4 counts: [0, 4, 4] } } }
    objects { box { x1: 2 x2: 4 y2: 2 }
              mask { polygons { points: [2, 0, 4, 0, 4, 2, 2, 2] } } }
    objects { box { x1: 2 x2: 4 y2: 2 } score: 0.8
              mask { runs { height: 2 width: 4 counts: [4, 4] } } } })")
                            .value();
  EXPECT_EQ(scores.segm.value().ap, 1);
  EXPECT_EQ(scores.segm.value().per_class[0].objects, 1);
}

TEST(MaskTest, RefusesMasksThatDoNotFit) {
  const auto score = [](std::string_view size, std::string_view mask) {
    return ScoreText(absl::StrCat(
        "images { path: 'a.jpg' ", size,
        " objects { mask { polygons { points: [0, 0, 2, 0, 2, 2] } } }",
        " objects { score: 1 mask { ", mask, " } } }"));
  };
  EXPECT_ERROR(
      score("height: 2 width: 4", "runs { height: 4 width: 2 counts: 8 }"),
      "a.jpg: a mask is 2x4, but the image is 4x2");
  EXPECT_ERROR(score("", "runs { height: 4 width: 2 counts: [8, 1] }"),
               "do not add up");
  EXPECT_ERROR(score("", "polygons { points: [0, 0, 2, 0, 2, 2] }"),
               "width and height");
  EXPECT_OK(score("", "runs { height: 4 width: 2 counts: 8 }"));
}

TEST(KeypointTest, EqualsPycocotools) {
  for (const std::string_view name : {"people.txtpb", "animals.txtpb"}) {
    const std::string fixture = Fixture(name);
    const CocoScores s = ScoreText(fixture).value().keypoints.value();
    EXPECT_THAT((std::vector{s.ap, s.ap50, s.ap75, s.ap_medium, s.ap_large,
                             s.ar, s.ar50, s.ar75, s.ar_medium, s.ar_large}),
                EqualsReference(fixture));
  }
}

TEST(KeypointTest, TheDataSetsTolerancesComeFirst) {
  // 10 pixels off: exp(-100 / (8 * sigma^2 * 10000)) is 0.61 or 0.97.
  const std::string image = R"(images {
    objects { box { x2: 100 y2: 100 } keypoints: [50, 50, 2] }
    objects { box { x2: 100 y2: 100 } keypoints: [60, 50, 1] score: 1 } })";
  EXPECT_NEAR(ScoreText(image)->keypoints.value().ap, 0.3, 1e-9);
  EXPECT_EQ(ScoreText(image + "categories { keypoint_sigmas: 0.2 }")
                ->keypoints.value()
                .ap,
            1);

  roidb::Category animal;
  for (int k = 0; k < 17; ++k) animal.add_keypoint_names("paw");
  EXPECT_THAT(KeypointSigmas(animal, 17), testing::Each(0.05));
}

TEST(KeypointTest, RefusesAnotherNumberOfPoints) {
  EXPECT_ERROR(
      ScoreText(R"(images {
    objects { keypoints: [1, 1, 2] }
    objects { keypoints: [1, 1, 2, 3, 3, 2] score: 1 } })"),
      "a detection has 2 keypoints, but the data's class \"cat\" has 1");
}

TEST(TrackTest, EqualsTrackEvalAndMotmetrics) {
  const std::string fixture = Fixture("tracks.txtpb");
  const Scores scores = ScoreText(fixture).value();
  const TrackCounts& c = scores.tracking.value().all;
  std::vector figures = {c.mota(), c.motp(), c.idf1(), c.id_precision(),
                         c.id_recall()};
  for (const int64_t count :
       {c.false_positives(), c.misses(), c.switches, c.fragmentations,
        c.mostly_tracked, c.partly_tracked, c.mostly_lost}) {
    figures.push_back(count);
  }
  for (const JointScores& joint : scores.pose_tracking.value().per_joint)
    figures.insert(figures.end(), {joint.ap, joint.counts.mota()});
  EXPECT_THAT(figures, EqualsReference(fixture));
  EXPECT_NEAR(scores.pose_tracking.value().map,
              (figures[12] + figures[14] + figures[16]) / 3, 1e-12);
  EXPECT_NEAR(scores.pose_tracking.value().mota,
              (figures[13] + figures[15] + figures[17]) / 3, 1e-12);
}

TEST(TrackTest, WhatIsNotLabelledIsNotCounted) {
  const Scores scores = ScoreText(R"(
    images { sequence: "a" frame: 0
      ignore_regions { points: [100, 0, 120, 0, 120, 20, 100, 20] }
      objects { box { x2: 10 y2: 10 } track: 1 keypoints: [5, 5, 1] }
      objects { box { x2: 10 y2: 10 } track: 7 keypoints: [5, 5, 1] score: 1 }
      objects { box { x1: 20 x2: 30 y2: 10 } track: 2 difficult: true }
      objects { box { x1: 20 x2: 30 y2: 10 } track: 8 score: 1 }
      objects { box { x1: 21 x2: 30 y2: 10 } track: 9 score: 1 }
      objects { box { x1: 40 x2: 90 y2: 10 } crowd: true }
      objects { box { x1: 40 x2: 50 y2: 10 } track: 10 score: 1 }
      objects { box { x1: 50 x2: 60 y2: 10 } track: 11 score: 1 }
      objects { box { x1: 100 x2: 110 y2: 10 } track: 12 score: 0.1
                keypoints: [105, 5, 1] } }
    images { sequence: "a" frame: 1 unlabelled: true
      objects { box { x2: 10 y2: 10 } track: 7 keypoints: [5, 5, 1] score: 2 } }
  )")
                            .value();
  EXPECT_EQ(scores.tracking.value().all.objects, 1);
  // The second detection of the difficult object.
  EXPECT_EQ(scores.tracking.value().all.false_positives(), 1);
  EXPECT_EQ(scores.pose_tracking.value().mota, 1);
  EXPECT_EQ(scores.bbox.ap, 1);
  EXPECT_EQ(scores.voc.map, 1);
}

TEST(TrackTest, AHitNeedsTheClass) {
  EXPECT_EQ(ScoreText(R"(categories {} categories {} images { sequence: "a"
    objects { box { x2: 10 y2: 10 } track: 1 }
    objects { box { x2: 10 y2: 10 } track: 1 label: 2 score: 1 } })")
                ->tracking.value()
                .all.hits,
            0);
}

TEST(TrackTest, RefusesATrackThatIsInAFrameTwice) {
  EXPECT_ERROR(ScoreText(R"(images { sequence: "a" frame: 4 objects { track: 1 }
    objects { track: 3 score: 1 } objects { track: 3 score: 1 } })"),
               "frame 5 of a: the results have track 3 twice");
}

TEST(ReportTest, HasTheTasksThatBothSidesHave) {
  const Scores all = ScoreText(Fixture("tracks.txtpb")).value();
  const std::string json = ScoresJson(all);
  for (const char* key : {"\"keypoints\"", "\"tracking\"", "\"IDF1\"",
                          "\"pose_tracking\"", "\"per_sequence\""}) {
    EXPECT_THAT(json, HasSubstr(key));
  }
  EXPECT_THAT(json, Not(HasSubstr("\"segm\"")));
  EXPECT_THAT(ScoresTable(all), HasSubstr("Tracking    MOTA"));

  ScoredCase masks = Parse(Fixture("masks.txtpb"));
  for (std::vector<roidb::Object>& list : masks.detections) list.clear();
  EXPECT_FALSE(Score(masks.truth, masks.detections)->segm);
  ScoreOptions options;
  options.set_masks(true);
  options.set_keypoints(true);
  const Scores asked = Score(masks.truth, masks.detections, options).value();
  EXPECT_EQ(asked.segm.value().ap, 0);
  EXPECT_FALSE(asked.keypoints);
}

}  // namespace

}  // namespace frcnn

// NOLINTEND(bugprone-unchecked-optional-access)
