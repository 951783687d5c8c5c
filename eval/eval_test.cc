#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/eval/coco.h"
#include "frcnn/eval/report.h"
#include "frcnn/eval/testing.h"
#include "frcnn/eval/voc.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

// A box from y = 0 to 10, so that an IoU is that of two intervals.
struct Strip {
  double x1 = 0;
  double x2 = 0;
  double score = 0;  // 0 for a true object.
  int label = 1;
  bool difficult = false;
  bool crowd = false;
};

struct Case : ScoredCase {
  using ScoredCase::ScoredCase;

  CocoScores Coco(const ScoreOptions& options = {}) const {
    return ScoreCocoBoxes(truth, detections, options).value();
  }
  VocScores Voc(const ScoreOptions& options = {}) const {
    return ScoreVoc(truth, detections, options).value();
  }
  absl::StatusOr<Scores> All(const ScoreOptions& options = {}) const {
    return Score(truth, detections, options);
  }
};

Case Images(const std::vector<std::vector<Strip>>& images) {
  roidb::Roidb both;
  both.add_categories()->set_name("cat");
  both.add_categories()->set_name("dog");
  for (const std::vector<Strip>& strips : images) {
    roidb::Image& image = *both.add_images();
    image.set_path(absl::StrCat(both.images_size(), ".jpg"));
    for (const Strip& strip : strips) {
      roidb::Object& object = *image.add_objects();
      object.set_label(strip.label);
      object.mutable_box()->set_x1(strip.x1);
      object.mutable_box()->set_x2(strip.x2);
      object.mutable_box()->set_y2(10);
      object.set_difficult(strip.difficult);
      object.set_crowd(strip.crowd);
      if (strip.score != 0) object.set_score(strip.score);
    }
  }
  return Case(both);
}

Case Image(const std::vector<Strip>& strips) { return Images({strips}); }

Case Fixture() {
  roidb::Roidb both;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      ReadFile("eval/testdata/boxes.txtpb").value(), &both));
  return Case(both);
}

TEST(CocoTest, EqualsPycocotools) {
  const Case fixture = Fixture();
  std::istringstream expected(
      ReadFile("eval/testdata/boxes_scores.txt").value());
  for (const int cap : {100, 20, 300}) {
    ScoreOptions options;
    options.set_max_detections(cap);
    const CocoScores s = fixture.Coco(options);
    std::vector<double> figures = {1.0 * s.max_detections,
                                   s.ap,
                                   s.ap50,
                                   s.ap75,
                                   s.ap_small,
                                   s.ap_medium,
                                   s.ap_large,
                                   s.ar1,
                                   s.ar10,
                                   s.ar,
                                   s.ar_small,
                                   s.ar_medium,
                                   s.ar_large};
    for (const CocoClassScores& one : s.per_class)
      figures.insert(figures.end(), {one.ap, one.ap50});
    for (size_t i = 0; i < figures.size(); ++i) {
      double figure = 0;
      ASSERT_TRUE(expected >> figure);
      EXPECT_NEAR(figures[i], figure, 1e-12)
          << "cap " << cap << ", column " << i;
    }
    if (cap >= 100) {
      EXPECT_EQ(s.ar100, fixture.Coco().ar);
    }
  }
}

TEST(CocoTest, AveragesOverThresholds) {
  // An IoU of 0.72 passes five of the ten.
  const CocoScores scores = Image({{0, 100}, {0, 72, 0.9}}).Coco();
  EXPECT_EQ(scores.ap, 0.5);
  EXPECT_EQ(scores.ap50, 1);
  EXPECT_EQ(scores.ap75, 0);
  EXPECT_EQ(scores.ap_small, 0.5);
  EXPECT_EQ(scores.ap_medium, kUndefinedScore);
  EXPECT_EQ(scores.per_class[1].ap, kUndefinedScore);
}

TEST(CocoTest, RoundsRecallLevelsAsNumpyDoes) {
  // A recall of 7 / 20 is just short of numpy's level 0.35.
  std::vector<Strip> strips;
  for (int i = 0; i < 20; ++i) {
    strips.push_back({10.0 * i, 10.0 * i + 5});
    if (i < 7) strips.push_back({10.0 * i, 10.0 * i + 5, 0.9});
  }
  EXPECT_DOUBLE_EQ(Image(strips).Coco().ap50, 35.0 / 101);
}

TEST(CocoTest, ACrowdExcusesManyAndADifficultObjectOne) {
  const Strip object = {0, 10};
  const Strip hit = {0, 10, 0.1};
  const Strip extra = {20, 30, 0.9};
  EXPECT_EQ(
      Image({object, hit, extra, extra, {.x1 = 15, .x2 = 90, .crowd = true}})
          .Coco()
          .ap,
      1);
  EXPECT_EQ(
      Image(
          {object, hit, extra, extra, {.x1 = 20, .x2 = 30, .difficult = true}})
          .Coco()
          .ap,
      0.5);
}

TEST(CocoTest, EqualOverlapsGoToTheLastObject) {
  // The first detection is midway, and the second fits only `left`.
  const Strip left = {0, 10};
  const Strip right = {2, 12};
  EXPECT_EQ(Image({left, right, {1, 11, 0.9}, {-3, 7, 0.8}}).Coco().ap50, 1);
  EXPECT_DOUBLE_EQ(Image({right, left, {1, 11, 0.9}, {-3, 7, 0.8}}).Coco().ap50,
                   51.0 / 101);
}

TEST(CocoTest, EqualScoresRankByImageId) {
  // The second image has no object, so its detection is false.
  Case two = Images({{{0, 10}, {0, 10, 0.5}}, {{0, 10, 0.5}}});
  EXPECT_EQ(two.Coco().ap, 1);
  two.truth.mutable_images(0)->mutable_id()->set_number(10);
  two.truth.mutable_images(1)->mutable_id()->set_number(9);
  EXPECT_EQ(two.Coco().ap, 0.5);
  two.truth.mutable_images(0)->mutable_id()->set_text("b");
  two.truth.mutable_images(1)->mutable_id()->set_text("a");
  EXPECT_EQ(two.Coco().ap, 0.5);
}

TEST(VocTest, IntegratesTheEnvelope) {
  // Of five objects: hit, false, false, hit, hit. The envelope is 1, 0.6, 0.6,
  // and the last recall is exactly the level 0.6.
  const VocScores scores = Image({{0, 10},
                                  {20, 30},
                                  {40, 50},
                                  {60, 70},
                                  {80, 90},
                                  {0, 10, 0.9},
                                  {0, 10, 0.8},
                                  {100, 110, 0.7},
                                  {20, 30, 0.6},
                                  {40, 50, 0.5}})
                               .Voc();
  EXPECT_DOUBLE_EQ(scores.map, (1 + 0.6 + 0.6) / 5);
  EXPECT_DOUBLE_EQ(scores.map07, (3 * 1 + 4 * 0.6) / 11);
}

TEST(VocTest, AveragesOverClassesWithObjects) {
  EXPECT_EQ(Image({{0, 10}, {0, 10, 0.5}, {0, 10, 0.9, 2}}).Voc().map, 1);
  EXPECT_EQ(Image({{0, 10}, {0, 10, 0.5}, {0, 10, 0, 2}}).Voc().map, 0.5);
}

TEST(VocTest, AHitExceedsTheThreshold) {
  const Case half = Image({{0, 10}, {0, 5, 0.9}});
  EXPECT_EQ(half.Voc().map, 0);
  EXPECT_EQ(half.Coco().ap50, 1);
  ScoreOptions options;
  options.set_voc_iou_threshold(0.49);
  EXPECT_EQ(half.Voc(options).map, 1);
}

TEST(VocTest, ADetectionHasNoSecondChoice) {
  const Case pair = Image({{0, 10}, {2, 12}, {0, 10, 0.9}, {0, 10, 0.8}});
  EXPECT_EQ(pair.Voc().map, 0.5);
  EXPECT_EQ(pair.Coco().ap50, 1);
}

TEST(VocTest, ADifficultObjectAbsorbsAllThatAreNearestToIt) {
  const Strip difficult = {.x1 = 2, .x2 = 12, .difficult = true};
  EXPECT_EQ(Image({{0, 10}, difficult, {2, 12, 0.9}}).Voc().map, 0);
  EXPECT_EQ(
      Image({{0, 10}, difficult, {2, 12, 0.9}, {2, 12, 0.8}, {0, 10, 0.7}})
          .Voc()
          .map,
      1);
}

TEST(VocTest, ACrowdExcusesFalseDetectionsAndTakesNoHit) {
  EXPECT_EQ(Image({{.x1 = 0, .x2 = 90, .crowd = true},
                   {0, 10},
                   {20, 30, 0.9},
                   {0, 9, 0.8}})
                .Voc()
                .map,
            1);
}

TEST(VocTest, HasNoDetectionCap) {
  std::vector<Strip> strips(199, {20, 30, 0.9});
  strips.insert(strips.end(), {{0, 10}, {0, 10, 0.1}});
  EXPECT_DOUBLE_EQ(Image(strips).Voc().map, 1.0 / 200);
  EXPECT_EQ(Image(strips).Coco().ap, 0);
}

TEST(ScoreTest, NothingFoundIsZeroAndNothingToFindIsUndefined) {
  const Scores missed = Image({{0, 10}}).All().value();
  EXPECT_EQ(missed.bbox.ap, 0);
  EXPECT_EQ(missed.bbox.ar, 0);
  EXPECT_EQ(missed.voc.map07, 0);
  for (const Case& empty : {Images({}), Image({{0, 10, 0.9}})}) {
    EXPECT_EQ(empty.Coco().ap50, kUndefinedScore);
    EXPECT_EQ(empty.Voc().map, kUndefinedScore);
  }
}

TEST(ScoreTest, DoesNotDependOnThreads) {
  const Case fixture = Fixture();
  SetThreadCount(1);
  const std::string alone = ScoresJson(fixture.All().value());
  SetThreadCount(5);
  EXPECT_EQ(ScoresJson(fixture.All().value()), alone);
}

TEST(ScoreTest, RefusesBadInput) {
  EXPECT_ERROR(Images({{}, {{0, 10, 0.9, 3}}}).All(), "2.jpg: label 3");
  EXPECT_ERROR(Image({{0, 10, 0, 0}}).All(), "label 0");
  EXPECT_ERROR(Image({{0, 10, std::nan("")}}).All(), "score is not finite");
  EXPECT_ERROR(Image({{0, std::numeric_limits<double>::infinity(), 0.9}}).All(),
               "box is not finite");
  EXPECT_ERROR(Score(Image({}).truth, {}),
               "0 lists of detections for 1 images");
  ScoreOptions options;
  options.set_voc_iou_threshold(50);
  EXPECT_ERROR(Image({}).All(options), "voc_iou_threshold");
  options.set_max_detections(0);
  EXPECT_ERROR(Image({}).All(options), "max_detections");
}

TEST(ReportTest, WritesJson) {
  const Scores scores = {
      .bbox = {.ap = 0.01,
               .ap50 = 0.02,
               .ap75 = 0.03,
               .ap_medium = 0.05,
               .ap_large = 0.06,
               .ar1 = 0.07,
               .ar10 = 0.08,
               .ar100 = 0.09,
               .ar = 0.1,
               .ar_small = 0.11,
               .ar_medium = 0.12,
               .ar_large = 0.13,
               .max_detections = 300,
               .per_class = {{"\"猫\"", 7, 0.14, 0.15}, {"absent"}}},
      .voc = {.map07 = 0.16,
              .map = 0.17,
              .iou_threshold = 0.5,
              .per_class = {{"caf\xE9", 0.18, 0.19}, {"absent"}}},
  };
  std::string json = ScoresJson(scores);
  std::erase_if(json, [](char c) { return c == ' ' || c == '\n'; });
  EXPECT_EQ(
      json,
      R"({"bbox":{"AP":0.01,"AP50":0.02,"AP75":0.03,"APs":-1.0,"APm":0.05,"APl":0.06,)"
      R"("AR1":0.07,"AR10":0.08,"AR100":0.09,"AR":0.1,"AR50":-1.0,"AR75":-1.0,"ARs":0.11,"ARm":0.12,"ARl":0.13,)"
      R"("max_detections":300,"per_class":{"\"猫\"":{"AP":0.14,"AP50":0.15,"objects":7}}},)"
      R"("voc":{"mAP07":0.16,"mAP":0.17,"iou_threshold":0.5,)"
      "\"per_class\":{\"caf\uFFFD\":{\"AP07\":0.18,\"AP\":0.19}}}}");
}

TEST(ReportTest, TableStartsWithTheWeakestClass) {
  const Case two =
      Image({{0, 10}, {0, 10, 0.9}, {0, 100, 0, 2}, {0, 72, 0.9, 2}});
  EXPECT_EQ(ScoresTable(two.All().value()),
            "COCO boxes  AP 0.750  AP50 1.000  AP75 0.500  AR100 0.750\n"
            "AP by size  small 0.750  medium -  large -\n"
            "VOC         mAP 1.000  mAP07 1.000  at IoU 0.5\n"
            "     AP   AP50  objects  class\n"
            "  0.500  1.000        1  dog\n"
            "  1.000  1.000        1  cat\n");
}

TEST(ReportTest, TableStaysShort) {
  Scores scores;
  scores.bbox.per_class.assign(80, {"thing", 1, 0.5, 0.5});
  const std::string table = ScoresTable(scores);
  EXPECT_EQ(std::ranges::count(table, '\n'), 25);
  EXPECT_NE(table.find("and 60 more"), std::string::npos);
}

}  // namespace
}  // namespace frcnn
