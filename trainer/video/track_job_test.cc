#include "frcnn/trainer/video/track_job.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/shapes.h"
#include "frcnn/data/video/frame_source.h"
#include "frcnn/data/video/mot_text.h"
#include "frcnn/data/video/track_results.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/presets.h"
#include "frcnn/tracking/linker.h"
#include "frcnn/trainer/evaluate.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr int kFrames = 6;

std::string Lines(const Detections& frames) {
  std::string lines;
  for (int f = 0; f < std::ssize(frames); ++f) {
    for (const roidb::Object& object : frames[f])
      lines += MotLine(f + 1, object, /*with_label=*/true);
  }
  return lines;
}

// One generated video, also as a folder of frames.
class TrackJobTest : public testing::Test {
 protected:
  TrackJobTest() {
    SetThreadCount(1);
    truth_ = GenerateShapes({.train_images = kFrames,
                             .size = 96,
                             .masks = true,
                             .keypoints = true,
                             .frames = kFrames},
                            ShapesSplit::kTrain)
                 .value();
    for (const roidb::Image& image : truth_.images()) {
      EXPECT_OK(WriteFile(frames_ / absl::StrCat(image.frame(), ".png"),
                          image.encoded()));
    }
  }

  absl::Status Run(const TrackJob& job) {
    ProgressLine progress(log_, /*terminal=*/false);
    return RunTrackJob(job, progress);
  }

  Detections Labels() const {
    Detections labels;
    for (const roidb::Image& image : truth_.images()) {
      labels.emplace_back(image.objects().begin(), image.objects().end());
      for (roidb::Object& object : labels.back()) {
        object.clear_track();
        object.set_score(0.9);
      }
    }
    return labels;
  }

  // It is not trained, so it finds much, all of it wrong.
  Model MakeModel(const char* preset) const {
    ModelConfig config = ModelPreset(preset).value();
    FitToData(truth_, /*vary_scale=*/false, config);
    EXPECT_OK(OverrideWithText(
        "box_head { detections { min_score: 0 max_detections: 5 } }", config));
    Model model = BuildModel(config).value();
    model.parameters().Initialize(/*seed=*/1);
    return model;
  }

  roidb::Roidb truth_;
  const fs::path home_ = FreshDirectory();
  const fs::path frames_ = home_ / "frames";
  std::ostringstream log_;
};

TEST_F(TrackJobTest, TracksSavedDetectionsAndDrawsThem) {
  ASSERT_OK(WriteFile(home_ / "det.txt", Lines(Labels())));
  TrackJob job = {.detections = home_ / "det.txt",
                  .video = frames_,
                  .out = home_ / "out.txt",
                  .draw = home_ / "drawn.mp4"};
  job.tracker.set_min_length(1);
  ASSERT_OK(Run(job));
  EXPECT_EQ(FrameSource::Open(job.draw).value()->info().frames, kFrames);
  const Detections tracks = ReadTrackResults(job.out, truth_).value();
  EXPECT_THAT(EvaluateDetections(truth_, tracks)->table,
              HasSubstr("MOTA 1.000"));

  // A PoseTrack file serves as detections too.
  job.out = home_ / "out.json";
  ASSERT_OK(Run(job));
  ASSERT_OK(Run({.detections = job.out,
                 .out = home_ / "again.txt",
                 .tracker = job.tracker}));
  EXPECT_THAT(EvaluateDetections(
                  truth_, ReadTrackResults(home_ / "again.txt", truth_).value())
                  ->table,
              HasSubstr("MOTA 1.000"));
}

TEST_F(TrackJobTest, ExplainsWhatWentWrong) {
  const fs::path det = home_ / "det.txt";
  const fs::path out = home_ / "out.txt";
  ASSERT_OK(WriteFile(det, "9,-1,1,1,9,9,0.25"));
  EXPECT_ERROR(Run({.detections = det, .out = det}), "would replace an input");
  EXPECT_ERROR(Run({.detections = det, .video = frames_, .draw = frames_}),
               "would replace an input");
  EXPECT_ERROR(Run({.detections = det, .draw = home_ / "a.mp4"}),
               "needs a video");
  EXPECT_ERROR(Run({.detections = det, .video = frames_, .out = out}),
               "ends at frame 6");
  EXPECT_FALSE(fs::exists(out));
  ASSERT_OK(Run({.detections = det, .out = out}));
  EXPECT_THAT(log_.str(), HasSubstr("The best detection scores 0.25"));
}

TEST_F(TrackJobTest, EvaluationLinksAModelsDetections) {
  const Model model = MakeModel("faster_rcnn_tiny");
  Detections labels = Labels();
  for (std::vector<roidb::Object>& objects : labels) {
    for (roidb::Object& object : objects) {
      object.clear_mask();
      object.clear_keypoints();
    }
  }
  TrackerOptions tracker;
  tracker.set_min_length(1);
  EXPECT_THAT(
      Evaluate(model, truth_, labels, tracker)->headline,
      testing::ElementsAre(testing::Pair("AP", 1), testing::Pair("AP50", 1),
                           testing::Pair("MOTA", 1)));

  *truth_.mutable_images(0)->add_objects() =
      roidb::Object(truth_.images(0).objects(0));
  EXPECT_THAT(Evaluate(model, truth_, labels)->table,
              HasSubstr("Tracking is not scored"));
}

class ModelTest : public TrackJobTest,
                  public testing::WithParamInterface<const char*> {};

TEST_P(ModelTest, TrackAgreesWithEvaluation) {
  const Model model = MakeModel(GetParam());
  TrackJob job = {.model = home_ / "model.safetensors",
                  .video = frames_,
                  .out = home_ / "out.txt"};
  ASSERT_OK(OverrideWithText("min_score: 0 start_score: 0 appearance_weight: 1",
                             job.tracker));
  ASSERT_OK(SaveModel(job.model, model));
  ASSERT_OK(Run(job));
  const Detections found =
      DetectAll(model, truth_, nullptr, {.appearance = true}).value();
  const std::string expected =
      Lines(LinkSequences(truth_, found, job.tracker).value());
  EXPECT_NE(expected, "");
  EXPECT_EQ(Evaluate(model, truth_, Detections(kFrames))->headline[0].first,
            model.config().has_mask_head() ? "mask AP" : "keypoint AP");
  EXPECT_EQ(ReadFile(job.out).value(), expected);

  for (int i = 1; i < kFrames; ++i)
    fs::remove(frames_ / absl::StrCat(i, ".png"));
  ASSERT_OK(Run(job));
  EXPECT_THAT(ReadFile(job.out).value(), testing::StartsWith("1,1,"));
}

TEST_P(ModelTest, ARangeOfShuffledFramesGivesTheSameDetections) {
  const Model model = MakeModel(GetParam());
  const Detections all = DetectAll(model, truth_).value();
  std::ranges::reverse(*truth_.mutable_images());
  EXPECT_EQ(
      Lines(
          DetectAll(model, truth_, nullptr, {.first = 2, .count = 2}).value()),
      Lines({all[3], all[2]}));
  EXPECT_TRUE(DetectAll(model, truth_, nullptr, {.count = 0})->empty());
  const std::atomic<bool> stop = true;
  EXPECT_TRUE(absl::IsCancelled(
      DetectAll(model, truth_, nullptr, {.stop = &stop}).status()));
}

INSTANTIATE_TEST_SUITE_P(Presets, ModelTest,
                         testing::Values("mask_rcnn_tiny", "tube_rcnn_tiny"));

}  // namespace

}  // namespace frcnn
