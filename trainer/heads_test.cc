// Training with masks, keypoints and clips, on generated shapes.

#include <filesystem>
#include <map>
#include <sstream>
#include <string>

#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/image.h"
#include "frcnn/data/records.h"
#include "frcnn/data/testing.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/labels.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/presets.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/trainer/detect_job.h"
#include "frcnn/trainer/recipe.h"
#include "frcnn/trainer/train_job.h"
#include "frcnn/trainer/training.h"
#include "nlohmann/json.hpp"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

TrainingData Shapes(const std::string& name, int val_images = 8) {
  return LoadForTraining({.data = name,
                          .shapes = {.train_images = 48,
                                     .val_images = val_images,
                                     .size = 64}})
      .value();
}

TEST(Recipe, TheDefaultPresetFollowsTheLabels) {
  const auto preset = [](const TrainingData& data) {
    return DefaultPreset({.data = "mine"}, data, {});
  };
  EXPECT_EQ(preset(Shapes("shapes")), "faster_rcnn_lite");
  EXPECT_EQ(preset(Shapes("shapes_keypoints")), "keypoint_rcnn_lite");
  TrainingData video = Shapes("shapes_video");
  EXPECT_EQ(preset(video), "tube_rcnn_lite");
  EXPECT_EQ(DefaultPreset({.data = "shapes_video"}, video, {}),
            "tube_rcnn_tiny");
  for (roidb::Image& image : *video.train.mutable_images())
    image.set_frame(2 * image.frame());
  EXPECT_EQ(preset(video), "mask_keypoint_rcnn_lite");

  TrainingData masks = Shapes("shapes_masks");
  EXPECT_EQ(preset(masks), "mask_rcnn_lite");
  for (roidb::Image& image : *masks.train.mutable_images()) {
    for (roidb::Object& object : *image.mutable_objects()) {
      const roidb::Box& b = object.box();
      const double corners[] = {b.x1(), b.y1(), b.x2(), b.y1(),
                                b.x2(), b.y2(), b.x1(), b.y2()};
      object.mutable_mask()->mutable_polygons(0)->mutable_points()->Assign(
          corners, corners + 8);
    }
  }
  EXPECT_EQ(preset(masks), "faster_rcnn_lite");
}

TEST(Recipe, HeadsFollowTheLabelsUnlessAskedForByName) {
  const TrainingData points = Shapes("shapes_keypoints");
  for (const Recipe& recipe :
       {Recipe{"tube_rcnn_lite"},
        Recipe{"keypoint_rcnn_lite", *ModelPreset("mask_rcnn_r50_fpn")}}) {
    const ModelConfig model = ResolveConfig(recipe, points)->model();
    EXPECT_FALSE(model.has_mask_head());
    EXPECT_EQ(model.keypoint_head().skeletons(0).names(1), "left_eye");
  }
  EXPECT_ERROR(ResolveConfig({"mask_rcnn_lite"}, points), "has no masks");
  EXPECT_ERROR(ResolveConfig({"keypoint_rcnn_r50_fpn"}, Shapes("shapes")),
               "has no keypoints");
}

TEST(Recipe, TurnsImagesWhoseLeftAndRightKeypointsAreNotLevel) {
  TrainingData data = Shapes("shapes_keypoints");
  const auto turns = [&] {
    return ResolveConfig({"keypoint_rcnn_lite"}, data)
        ->model()
        .preprocess()
        .quarter_turns();
  };
  EXPECT_FALSE(turns());
  for (roidb::Image& image : *data.train.mutable_images()) {
    for (roidb::Object& object : *image.mutable_objects()) {
      for (int k = 0; k < 9; k += 3)
        object.mutable_keypoints()->SwapElements(k, k + 1);
    }
  }
  EXPECT_TRUE(turns());
}

class Heads : public testing::Test {
 protected:
  Heads() { SetThreadCount(1); }

  // Returns the run's folder.
  fs::path Run(const std::string& data,
               std::initializer_list<std::string> settings) {
    TrainJob job = {
        .data = {.data = data,
                 .shapes = {.train_images = 400, .val_images = 24, .size = 64}},
        .out = home_ / absl::StrCat(runs_++)};
    EXPECT_OK(
        OverrideWithText("validation { every: 100000 } model { preprocess { "
                         "short_side: 64 train_short_sides: 64 } }",
                         job.overrides));
    for (const std::string& text : settings)
      EXPECT_OK(OverrideWithText(text, job.overrides));
    EXPECT_OK(RunTrainJob(job, progress_));
    return job.out;
  }

  // Each loss of a run's final model on other clips, as a share of that of its
  // first. Both get the same proposals, since better ones make harder samples.
  static std::map<std::string, double> Falls(const fs::path& run) {
    TrainConfig config;
    EXPECT_OK(ParseText(*ReadFile(run / "config.txtpb"), config));
    Model first = BuildModel(config.model()).value();
    if (config.init() != kNoInit) {
      EXPECT_OK(InitializeFrom(*ReadSafetensors(config.init()), 0, first));
    }
    first.parameters().Initialize(0);
    Model last = LoadModel(run / "model_final.safetensors").value();
    const TrainingData data = Shapes("shapes_video", 48);
    Minibatch batch = Loader::ForTraining(data.val, config.model().preprocess(),
                                          {.batch_size = 24,
                                           .labels = LabelsOf(config.model())})
                          ->Load(0)
                          .value();
    batch.proposals = last.Predict(batch)->proposals.rois;
    Objective before, after;
    EXPECT_OK(first.AddLosses(batch, before));
    EXPECT_OK(last.AddLosses(batch, after));
    std::map<std::string, double> falls;
    double start = 0, end = 0;
    for (size_t i = 0; i < after.terms().size(); ++i) {
      const float from = *before.terms()[i].value.data<float>();
      const float to = *after.terms()[i].value.data<float>();
      falls[after.terms()[i].name] = to / from;
      start += from;
      end += to;
    }
    falls["loss"] = end / start;

    return falls;
  }

  const fs::path home_ = FreshDirectory();
  int runs_ = 0;
  std::ostringstream log_;
  ProgressLine progress_{log_, /*terminal=*/false};
};

TEST_F(Heads, MasksAndKeypointsAreLearntTogetherAndDetectWritesThem) {
  const fs::path run =
      Run("shapes_video",
          {"steps: 700 batch: 4 model { preprocess { frames: 1 "
           "} roi_sampling { samples: 12 foreground_fraction: 0.5 } }"});
  const Json scores = Json::parse(ReadFile(run / "eval.json").value());
  EXPECT_GT(scores["segm"]["AP50"], 0.5) << log_.str();
  EXPECT_GT(scores["keypoints"]["AP50"], 0.3) << log_.str();

  ASSERT_OK(WriteImage(home_ / "a.png",
                       *ReadImage(Shapes("shapes_video").val.images(0))));
  ASSERT_OK(RunDetectJob({.model = run / "model_final.safetensors",
                          .inputs = {home_ / "a.png"},
                          .min_score = 0.1,
                          .json = home_ / "found.json",
                          .draw = home_ / "drawn"},
                         progress_));
  const Json found = Json::parse(ReadFile(home_ / "found.json").value()).at(0);
  EXPECT_TRUE(found["segmentation"]["counts"].is_string());
  EXPECT_EQ(found["keypoints"].size(), 9);
  EXPECT_TRUE(fs::exists(home_ / "drawn/a.png"));
}

constexpr char kQuickClips[] = R"pb(
  steps: 150
  batch: 2
  validation { enabled: false }
  solver { learning_rate: 0.001 }
  model {
    clip {
      temporal_stages: [ 3, 4 ]
      head_taps: 3
    }
    roi_sampling { samples: 8 foreground_fraction: 0.5 }
  }
)pb";
constexpr char kBoxesOnly[] = "model { no_mask_head {} no_keypoint_head {} }";

TEST_F(Heads, TubesLowerEveryLossWithFpn3dAndWithout) {
  for (const char* neck : {"", "model { no_neck {} }"}) {
    const auto falls =
        Falls(Run("shapes_video",
                  {kQuickClips, neck,
                   "steps: 300 model { rpn { visibility_loss: true } }"}));
    for (const char* loss :
         {"rpn_objectness", "rpn_visibility", "box_class", "mask", "keypoints"})
      EXPECT_LT(falls.at(loss), 0.85) << neck << loss;
  }
}

TEST_F(Heads, EachLinkLowersItsLoss) {
  for (const char* link : {"KEEP_TIME", "AVERAGE", "CENTER_SLICE"}) {
    const auto falls = Falls(Run(
        "shapes_video", {kQuickClips, kBoxesOnly,
                         absl::StrCat("model { clip { link: ", link, " } }")}));
    EXPECT_LT(falls.at("loss"), 0.85) << link;
  }
}

TEST_F(Heads, EachInflationLowersItsLoss) {
  const fs::path flat = Run(
      "shapes_video",
      {kQuickClips, kBoxesOnly, "steps: 2 model { preprocess { frames: 1 } }"});
  for (const char* mode :
       {"CENTER_ONLY", "MEAN_REPEAT", "REPEAT", "CENTER_ONLY_REST_RANDOM"}) {
    const auto falls = Falls(Run(
        "shapes_video",
        {kQuickClips, kBoxesOnly,
         absl::StrCat("init: '", (flat / "model_final.safetensors").string(),
                      "' model { preprocess { frames: 3 } clip { inflation: ",
                      mode, " } }")}));
    EXPECT_LT(falls.at("loss"), 0.85) << mode;
  }
}

TEST_F(Heads, DetectTurnsAJpegAsItsExifSaysAndHasRoomForACrowd) {
  TrainingData data = Shapes("shapes_masks");
  roidb::Image& crowded = *data.train.mutable_images(0);
  while (crowded.objects_size() < 120)
    *crowded.add_objects() = crowded.objects(0);
  Model model =
      BuildModel(ResolveConfig({"mask_rcnn_tiny"}, data)->model()).value();
  model.parameters().Initialize(0);
  ASSERT_OK(SaveModel(home_ / "model.safetensors", model));
  const Pixels stored = ReadImage(crowded).value();
  ASSERT_OK(WriteFile(home_ / "a.jpg",
                      WithOrientation(*EncodeImage(stored, ".jpg"), 6)));
  ASSERT_OK(WriteImage(home_ / "b.png", *ReadImage(home_ / "a.jpg")));
  const auto detect = [&](const char* name) {
    EXPECT_OK(RunDetectJob({.model = home_ / "model.safetensors",
                            .inputs = {home_ / name},
                            .min_score = 0,
                            .json = home_ / "found.json"},
                           progress_));
    Json found = Json::parse(ReadFile(home_ / "found.json").value());
    for (Json& entry : found) entry.erase("file");
    return found;
  };
  const Json found = detect("a.jpg");
  ASSERT_GT(found.size(), 120);
  ASSERT_NE(stored.width, stored.height);
  EXPECT_EQ(found[0]["segmentation"]["size"],
            Json({stored.width, stored.height}));
  EXPECT_TRUE(found == detect("b.png"));
}

TEST_F(Heads, VeryWideSmallAndLargeImagesTrainAndDetect) {
  TrainingData data = Shapes("shapes_video");
  data.train.clear_images();
  for (const auto& [width, height] :
       {std::pair(6000, 2), {1, 3000}, {1, 1}, {3, 2}, {3000, 2000}}) {
    roidb::Image& image = *data.train.add_images();
    image.set_width(width);
    image.set_height(height);
    image.set_encoded(*EncodeUncompressedPng(
        {width, height, std::vector<uint8_t>(size_t{3} * width * height, 99)}));
    roidb::Object& object = *image.add_objects();
    object.set_label(1);
    *object.mutable_box() = MakeBox(0, 0, width, height);
    for (const int value : {0, 0, width, 0, width, height}) {
      if (!object.has_mask()) object.mutable_mask()->add_polygons();
      object.mutable_mask()->mutable_polygons(0)->add_points(value);
    }
    for (const int value : {0, 0, 2, width, height, 2, 0, height, 1})
      object.add_keypoints(value);
  }
  data.val = data.train;
  for (const char* preset : {"mask_keypoint_rcnn_tiny", "tube_rcnn_tiny"}) {
    Recipe recipe = {preset};
    ASSERT_OK(OverrideWithText(
        R"pb(
          steps: 5
          batch: 1
          validation { every: 5 }
          model {
            preprocess { short_side: 64 min_crop: 0.3 }
            box_head { detections { max_detections: 2 min_score: 0 } }
          })pb",
        recipe.overrides));
    const TrainConfig config = ResolveConfig(recipe, data).value();
    Model model = BuildModel(config.model()).value();
    // A loss or a detection that is not finite is an error.
    EXPECT_OK(Train(config, data, {.out = home_ / preset}, model)) << preset;
  }
}

}  // namespace

}  // namespace frcnn
