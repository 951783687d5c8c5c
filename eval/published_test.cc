// Compares the scorers with published figures. The files are not ours to ship:
//
//   ./bazelw test //eval:published_test --test_arg=/absolute/folder
//
// The folder holds, in eval_coco/, instances_val2014_fakebbox100_results.json
// of cocodataset/cocoapi and instances_val2014_100.json, its 100 images' truth
// from MiXaiLL76/faster_coco_eval; and in eval_voc/, test_case_1/ and
// toyexample/ of rafaelpadilla/review_object_detection_metrics.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/data/coco_results.h"
#include "frcnn/data/dataset.h"
#include "frcnn/eval/coco.h"
#include "frcnn/eval/voc.h"
#include "gtest/gtest.h"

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

TEST(PublishedTest, CocoBoxes) {
  const fs::path folder = Folder() / "eval_coco";
  const auto data = LoadForScoring(
      {.data = folder / "instances_val2014_100.json", .need_images = false});
  ASSERT_OK(data);
  const auto detections = ReadCocoResults(
      folder / "instances_val2014_fakebbox100_results.json", data->roidb);
  ASSERT_OK(detections);
  const CocoScores s = ScoreCocoBoxes(data->roidb, *detections).value();
  const std::vector<std::pair<double, double>> figures = {
      {s.ap, 0.504581},       {s.ap50, 0.696973},      {s.ap75, 0.572982},
      {s.ap_small, 0.585626}, {s.ap_medium, 0.519400}, {s.ap_large, 0.501398},
      {s.ar1, 0.386813},      {s.ar10, 0.593680},      {s.ar100, 0.595353},
      {s.ar_small, 0.639811}, {s.ar_medium, 0.566421}, {s.ar_large, 0.564291},
  };
  for (const auto& [ours, published] : figures)
    EXPECT_NEAR(ours, published, 5e-7);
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

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 2) {
    std::cerr << "Give the folder that holds eval_coco/ and eval_voc/.\n";
    return 1;
  }
  frcnn::Folder() = argv[1];
  return RUN_ALL_TESTS();
}
