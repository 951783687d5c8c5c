// Compares the scorers with published figures. The files are not ours to ship:
//
//   ./bazelw test //eval:published_test --test_arg=/absolute/folder
//
// The folder holds
// - in eval_coco/, instances_val2014_fake{bbox,segm}100_results.json of
//   cocodataset/cocoapi and, of MiXaiLL76/faster_coco_eval, their truth
//   instances_val2014_100.json and keypoints/{gt,dt}_dataset.json;
// - in eval_voc/, test_case_1/ and toyexample/ of
//   rafaelpadilla/review_object_detection_metrics;
// - in eval_mot/, TUD-{Campus,Stadtmitte}/{gt,test}.txt of
// cheind/py-motmetrics.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/data/coco_results.h"
#include "frcnn/data/dataset.h"
#include "frcnn/data/video/mot.h"
#include "frcnn/data/video/mot_text.h"
#include "frcnn/eval/report.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

// value() throws, which fails the test.
// NOLINTBEGIN(bugprone-unchecked-optional-access)

namespace frcnn {
namespace {

namespace fs = std::filesystem;

fs::path& Folder() {
  static fs::path folder;
  return folder;
}

// Lines of "class [score] x y w h", for the pixels x to x + w, counted from 1.
std::vector<roidb::Object> ReadRows(const fs::path& path, bool scored) {
  std::vector<roidb::Object> objects;
  std::ifstream file(path);
  for (std::string name; file >> name;) {
    double score = 0, x = 0, y = 0, width = 0, height = 0;
    if (scored) file >> score;
    file >> x >> y >> width >> height;
    roidb::Object& object = objects.emplace_back();
    object.set_label(1);
    object.set_score(score);
    object.mutable_box()->set_x1(x - 1);
    object.mutable_box()->set_y1(y - 1);
    object.mutable_box()->set_x2(x + width);
    object.mutable_box()->set_y2(y + height);
  }
  return objects;
}

struct VocFigures {
  double iou = 0;
  double map07 = 0;
  double map = 0;
};

void ExpectVoc(const roidb::Roidb& truth, const fs::path& results,
               const std::vector<VocFigures>& published, double tolerance) {
  std::vector<std::vector<roidb::Object>> detections;
  for (const roidb::Image& image : truth.images()) {
    detections.push_back(
        ReadRows(results / (image.id().text() + ".txt"), /*scored=*/true));
  }
  for (const VocFigures& figures : published) {
    ScoreOptions options;
    options.set_voc_iou_threshold(figures.iou);
    const VocScores scores = ScoreVoc(truth, detections, options).value();
    EXPECT_NEAR(scores.map07, figures.map07, tolerance)
        << "at IoU " << figures.iou;
    EXPECT_NEAR(scores.map, figures.map, tolerance) << "at IoU " << figures.iou;
  }
}

Scores ScoreCocoFiles(const fs::path& truth, const fs::path& results) {
  const fs::path folder = Folder() / "eval_coco";
  const ScoringData data =
      LoadForScoring({.data = folder / truth, .need_images = false}).value();
  return Score(data.roidb,
               ReadCocoResults(folder / results, data.roidb).value())
      .value();
}

std::vector<double> TwelveFigures(const CocoScores& s) {
  return {s.ap,  s.ap50, s.ap75,  s.ap_small, s.ap_medium, s.ap_large,
          s.ar1, s.ar10, s.ar100, s.ar_small, s.ar_medium, s.ar_large};
}

auto Near(const std::vector<double>& published, double tolerance = 5e-7) {
  return testing::Pointwise(testing::DoubleNear(tolerance), published);
}

TEST(PublishedTest, CocoBoxes) {
  const Scores scores =
      ScoreCocoFiles("instances_val2014_100.json",
                     "instances_val2014_fakebbox100_results.json");
  EXPECT_THAT(
      TwelveFigures(scores.bbox),
      Near({0.504581, 0.696973, 0.572982, 0.585626, 0.519400, 0.501398,
            0.386813, 0.593680, 0.595353, 0.639811, 0.566421, 0.564291}));
}

TEST(PublishedTest, CocoMasks) {
  const Scores scores =
      ScoreCocoFiles("instances_val2014_100.json",
                     "instances_val2014_fakesegm100_results.json");
  EXPECT_THAT(
      TwelveFigures(scores.segm.value()),
      Near({0.319545, 0.562288, 0.298927, 0.387374, 0.310183, 0.326934,
            0.268230, 0.415449, 0.416839, 0.469450, 0.376759, 0.381472}));
}

TEST(PublishedTest, CocoKeypoints) {
  const CocoScores s =
      ScoreCocoFiles("keypoints/gt_dataset.json", "keypoints/dt_dataset.json")
          .keypoints.value();
  EXPECT_THAT((std::vector{s.ap, s.ap50, s.ap75, s.ap_medium, s.ap_large, s.ar,
                           s.ar50, s.ar75, s.ar_medium, s.ar_large}),
              Near({0.504884, 0.722772, 0.633663, 0.466337, 0.750495, 0.518182,
                    0.727273, 0.636364, 0.466667, 0.750000}));
}

// The columns of the MOTChallenge devkit's table.
std::vector<double> MotFigures(const fs::path& name) {
  const fs::path folder = Folder() / "eval_mot" / name;
  std::vector<std::string> notes;
  const roidb::Roidb truth = ReadMotSequence(folder / "gt.txt", notes).value();
  std::vector<std::vector<roidb::Object>> tracks(truth.images_size());
  const std::vector<MotRow> rows = ReadMot(folder / "test.txt").value();
  for (const MotRow& row : rows)
    tracks.at(row.frame - 1).push_back(MotObject(row));
  const TrackCounts c = ScoreMot(truth, tracks).value().all;
  std::vector<double> figures;
  for (const double share :
       {c.idf1(), c.id_precision(), c.id_recall(), c.recall(), c.precision()})
    figures.push_back(100 * share);
  for (const int64_t count :
       {c.tracks(), c.mostly_tracked, c.partly_tracked, c.mostly_lost,
        c.false_positives(), c.misses(), c.switches, c.fragmentations})
    figures.push_back(count);
  figures.insert(figures.end(), {100 * c.mota(), 100 * c.motp()});
  return figures;
}

TEST(PublishedTest, Mot) {
  EXPECT_THAT(MotFigures("TUD-Campus"),
              Near({55.8, 73.0, 45.1, 58.2, 94.1, 8, 1, 6, 1, 13, 150, 7, 7,
                    52.6, 72.3},
                   0.05));
  EXPECT_THAT(MotFigures("TUD-Stadtmitte"),
              Near({64.5, 82.0, 53.1, 60.9, 94.0, 10, 5, 4, 1, 45, 452, 7, 6,
                    56.4, 65.4},
                   0.05));
}

TEST(PublishedTest, VocConstructedCase) {
  const fs::path folder = Folder() / "eval_voc/test_case_1";
  roidb::Roidb truth;
  truth.add_categories()->set_name("object");
  for (const fs::directory_entry& entry :
       fs::directory_iterator(folder / "gts")) {
    roidb::Image& image = *truth.add_images();
    image.mutable_id()->set_text(entry.path().stem().string());
    for (const roidb::Object& object : ReadRows(entry, /*scored=*/false))
      *image.add_objects() = object;
  }
  // The source gives 0.333333 for the first: it misses a recall of exactly 0.6.
  ExpectVoc(truth, folder / "dets",
            {{0.1, 0.368906, 0.337198},
             {0.3, 0.268398, 0.245687},
             {0.5, 0.030303, 0.022222},
             {0.75, 0, 0}},
            5e-7);
}

TEST(PublishedTest, VocCats) {
  const fs::path folder = Folder() / "eval_voc/toyexample";
  const auto data = LoadForScoring({.data = folder / "gts_vocpascal_format",
                                    .need_images = false,
                                    .read = {.voc_origin = 1}});
  ASSERT_OK(data);
  ExpectVoc(data->roidb, folder / "dets_classname_abs_xywh",
            {{0.5, 0.8864, 0.8958}, {0.75, 0.4924, 0.5097}}, 5e-5);
}

}  // namespace
}  // namespace frcnn

// NOLINTEND(bugprone-unchecked-optional-access)

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 2) {
    std::cerr << "Give the folder that holds the eval_* folders.\n";
    return 1;
  }
  frcnn::Folder() = argv[1];
  return RUN_ALL_TESTS();
}
