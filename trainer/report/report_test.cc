#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "frcnn/base/file.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/records.h"
#include "frcnn/data/shapes.h"
#include "frcnn/trainer/report/analysis.h"
#include "frcnn/trainer/report/close_up.h"
#include "frcnn/trainer/report/curve.h"
#include "frcnn/trainer/report/event_file.h"
#include "frcnn/trainer/report/run_report.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// A square whose left edge is at `x`.
roidb::Object Square(int label, double x, double score = 0, double side = 10) {
  roidb::Object object;
  object.set_label(label);
  *object.mutable_box() = MakeBox(x, 0, x + side, side);
  object.set_score(score);
  return object;
}

struct Scene {
  Scene() {
    for (const char* name : {"cat", "dog"})
      truth.add_categories()->set_name(name);
  }

  roidb::Image& Add(const std::vector<roidb::Object>& objects,
                    const std::vector<roidb::Object>& detections) {
    found.push_back(detections);
    roidb::Image& image = *truth.add_images();
    image.mutable_objects()->Add(objects.begin(), objects.end());
    return image;
  }

  roidb::Roidb truth;
  std::vector<std::vector<roidb::Object>> found;
};

TEST(Judge, TellsEachKindOfDetection) {
  Scene scene;
  roidb::Image& image =
      scene.Add({Square(1, 0), Square(2, 100), Square(1, 200),
                 Square(1, 300, 0, 50), Square(1, 400)},
                {Square(1, 0, 0.6), Square(1, 1, 0.9), Square(1, 100, 0.8),
                 Square(1, 205, 0.7), Square(1, 310, 0.7), Square(2, 310, 0.7),
                 Square(1, 400, 0.7), Square(1, 500, 0.7), Square(1, 600, 0.7),
                 Square(1, 200, 0.3)});
  image.mutable_objects(3)->set_crowd(true);
  image.mutable_objects(4)->set_difficult(true);
  roidb::Polygon& region = *image.add_ignore_regions();
  for (const double value : {590, -5, 620, -5, 605, 30})
    region.add_points(value);
  using enum Verdict::Kind;
  const std::vector<std::pair<Verdict::Kind, int>> expected = {
      {kDuplicate, 0}, {kCorrect, 0},     {kWrongClass, 1}, {kMisplaced, 2},
      {kIgnored, -1},  {kBackground, -1}, {kIgnored, -1},   {kBackground, -1},
      {kIgnored, -1},  {kIgnored, -1}};
  std::vector<std::pair<Verdict::Kind, int>> actual;
  for (const auto [kind, object] : Judge(image, scene.found[0], 0.5))
    actual.emplace_back(kind, object);
  EXPECT_EQ(actual, expected);
}

TEST(Analyze, SuggestsAThresholdAndRanksTheMistakesThere) {
  Scene scene;
  scene.Add({Square(1, 0), Square(1, 100), Square(2, 200)},
            {Square(1, 0, 0.9), Square(1, 100, 0.57), Square(1, 200, 0.95)});
  scene.Add({Square(2, 0), Square(2, 100, 0, 30), Square(2, 200, 0, 20)},
            {Square(2, 0, 0.1), Square(2, 300, 0.7), Square(2, 400, 0.3),
             Square(2, 500, 0.3), Square(2, 600, 0.3), Square(2, 700, 0.3),
             Square(2, 800, 0.2), Square(2, 900, 0.2)});
  scene.Add({}, {Square(1, 0, 1)}).set_unlabelled(true);
  const Analysis analysis = Analyze(scene.truth, scene.found);

  // From 0.31 to 0.57, two of four detections and of six objects are right.
  EXPECT_EQ(analysis.all.Suggestion(), 44);
  EXPECT_DOUBLE_EQ(analysis.all.F1(44), 0.4);
  EXPECT_EQ(analysis.classes[0].correct[57], 2);
  EXPECT_EQ(analysis.classes[0].correct[58], 1);
  EXPECT_EQ(analysis.classes[1].objects, 4);
  EXPECT_EQ(analysis.classes[1].wrong[20], 7);
  EXPECT_EQ(analysis.classes[1].Suggestion(), 6);
  EXPECT_EQ(analysis.confusion,
            (decltype(analysis.confusion){
                {{1, 1}, 2}, {{2, 1}, 1}, {{2, 0}, 3}, {{0, 2}, 1}}));

  // The third miss of the second image is left out.
  ASSERT_EQ(analysis.misses.size(), 3);
  EXPECT_EQ(analysis.misses[0].object, 1);
  EXPECT_EQ(analysis.misses[1].object, 2);
  EXPECT_EQ(analysis.misses[2].image, 0);
  EXPECT_EQ(analysis.misses[2].detection, 2);
  ASSERT_EQ(analysis.false_alarms.size(), 2);
  EXPECT_EQ(analysis.false_alarms[0].verdict.kind, Verdict::kWrongClass);
  EXPECT_EQ(analysis.false_alarms[1].detection, 1);
  EXPECT_EQ(Hits().Suggestion(), 50);
}

TEST(Curve, KeepsMeansAndExtremesInFewPoints) {
  Curve curve;
  for (int step = 1; step <= 100000; ++step)
    curve.Add(step, step == 777 ? 1e6 : 2.0 * step);
  EXPECT_LE(curve.points().size(), Curve::kMostPoints);
  EXPECT_GE(curve.points().size(), Curve::kMostPoints / 2);
  int64_t steps = 0;
  for (const Curve::Point& point : curve.points()) {
    const bool spike = steps < 777 && steps + point.count >= 777;
    EXPECT_EQ(point.least, 2 * (steps + 1));
    steps += point.count;
    EXPECT_EQ(point.most, spike ? 1e6 : 2 * steps);
    if (!spike) {
      EXPECT_NEAR(point.value, 2 * point.step, 1e-3);
    }
  }
  EXPECT_EQ(steps, 100000);
}

TEST(CloseUp, ShowsTheSubjectWithinTheImage) {
  Pixels pixels = {2000, 900, std::vector<uint8_t>(size_t{2000} * 900 * 3)};
  for (size_t y = 600; y < 900; ++y)
    std::fill_n(&pixels.rgb[3 * (2000 * y + 1700)], 900, 255);
  const CloseUp close = TakeCloseUp(pixels, {1700, 600, 2000, 900}).value();
  EXPECT_EQ(close.view, (Box{1280, 360, 2000, 900}));
  const fs::path path = FreshDirectory() / "close.jpg";
  ASSERT_OK(WriteFile(path, close.jpeg));
  const Pixels small = ReadImage(path).value();
  EXPECT_EQ(small.width, 384);
  EXPECT_LT(small.rgb.front(), 5);
  EXPECT_GT(small.rgb.back(), 250);
  EXPECT_OK(TakeCloseUp(pixels, {0, 0, 0, 0}));
}

json Embedded(const std::string& page, const std::string& id) {
  const size_t start = page.find('>', page.find("id=\"" + id + '"')) + 1;
  return json::parse(page.substr(start, page.find("</script>", start) - start));
}

TEST(RunReport, KeepsNamesAsTextAndItsValidationAcrossResumes) {
  const std::string name = "</script><script>alert(1)</script><!-- \u732b";
  roidb::Roidb truth =
      GenerateShapes({.val_images = 2}, ShapesSplit::kVal).value();
  truth.mutable_categories(0)->set_name(name);
  truth.mutable_images(0)->set_path(name + "\xff.png");
  const fs::path path = FreshDirectory() / "report.html";
  const auto page_at = [&](int step, bool validate) {
    RunReport report(path, {.title = name, .steps = 9, .settings = name});
    report.AddFigures(step, {{"loss", 1.5}});
    report.KeepOldValidation();
    if (validate) {
      report.SetValidation(step, "{}", truth,
                           std::vector<std::vector<roidb::Object>>(2));
    }
    EXPECT_OK(report.Write(RunReport::State::kFailed, name));
    return ReadFile(path).value();
  };
  const std::string page = page_at(5, true);
  const std::vector<std::string> pieces = absl::StrSplit(page, "</script>");
  EXPECT_EQ(pieces.size(), 4);
  EXPECT_EQ(page.find("<!--"), std::string::npos);
  EXPECT_EQ(Embedded(page, "run")["message"], name);
  const json validation = Embedded(page, "validation");
  EXPECT_EQ(validation["analysis"]["classes"][0]["name"], name);
  EXPECT_TRUE(validation["analysis"]["misses"][0].contains("jpeg"));
  EXPECT_EQ(Embedded(page_at(6, false), "validation"), validation);
  EXPECT_EQ(Embedded(page_at(4, false), "validation"), nullptr);
}

TEST(RunReport, StaysSmallWithManyClassesAndSteps) {
  constexpr int kClasses = 1000;
  Scene scene;
  while (scene.truth.categories_size() < kClasses) {
    scene.truth.add_categories()->set_name(
        absl::StrCat("species number ", scene.truth.categories_size()));
  }
  std::mt19937 random(1);
  const auto fraction = [&] { return random() % 1000 / 1000.0; };
  for (int label = 1; label <= kClasses; ++label) {
    std::vector<roidb::Object> objects;
    std::vector<roidb::Object> found;
    for (int i = 0; i < 10; ++i) {
      objects.push_back(Square(label, 20 * i));
      found.push_back(fraction() < 0.7
                          ? Square(label, 20 * i, 0.3 + 0.7 * fraction())
                          : Square(1 + (label + random() % 2) % kClasses,
                                   20 * i, fraction()));
    }
    scene.Add(objects, found);
  }
  const fs::path path = FreshDirectory() / "report.html";
  RunReport report(path, {.title = "large", .steps = 120000});
  for (int step = 1; step <= 100000; ++step)
    report.AddFigures(step, {{"loss", fraction() + 3e4 / (step + 1e4)}});
  report.SetValidation(100000, "{}", scene.truth, scene.found);
  ASSERT_OK(report.Write(RunReport::State::kRunning));
  EXPECT_LT(fs::file_size(path), 1'000'000);
  EXPECT_EQ(
      Embedded(ReadFile(path).value(), "validation")["analysis"]["classes"]
          .size(),
      kClasses);
}

TEST(EventFile, FramesRecordsAsTensorBoardDoes) {
  const fs::path folder = FreshDirectory();
  ASSERT_OK(EventFile::Start(folder, 6)->Add(7, {{"val_AP", 0.25}}));
  const std::string bytes = ReadFile(*fs::directory_iterator(folder)).value();
  // The length 24 and its checksum, as TensorBoard's RecordWriter gives them.
  EXPECT_EQ(absl::BytesToHexString(bytes.substr(0, 12)),
            "1800000000000000a37f4b22");
  std::vector<tensorboard::Event> events;
  for (size_t at = 0; at < bytes.size(); at += 16 + bytes[at]) {
    ASSERT_TRUE(events.emplace_back().ParseFromString(
        bytes.substr(at + 12, bytes[at])));
  }
  ASSERT_EQ(events.size(), 3);
  EXPECT_EQ(events[1].step(), 7);
  EXPECT_TRUE(events[1].has_session_log());
  EXPECT_EQ(events[2].summary().value(0).tag(), "validation/AP");
  EXPECT_EQ(events[2].summary().value(0).simple_value(), 0.25);
}

}  // namespace

}  // namespace frcnn
