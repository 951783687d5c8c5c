// Building and running models with masks, keypoints and clips.

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "frcnn/base/testing.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/models/heads_testing.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/paste_mask.h"
#include "frcnn/models/presets.h"
#include "frcnn/models/to_objects.h"
#include "frcnn/models/video_detector.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/ops/device_testing.h"
#include "frcnn/ops/elementwise.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

void ExpectRuns(const ModelConfig& config) {
  Model model = Initialized(config);
  const TensorMap results = Step(model, TrainingBatch(config));
  for (const auto& [loss, present] :
       {std::pair("mask", config.has_mask_head()),
        {"keypoints", config.has_keypoint_head()},
        {"rpn_visibility", config.rpn().visibility_loss()}}) {
    ASSERT_EQ(results.contains(loss), present) << loss;
    EXPECT_TRUE(!present || *results.at(loss).data<float>() > 0) << loss;
  }
  const auto found = model.Detect(Frame(model, 0));
  ASSERT_OK(found);
  ASSERT_FALSE(found->at(0).empty());
  EXPECT_EQ(found->at(0)[0].has_mask(), config.has_mask_head());
  EXPECT_EQ(found->at(0)[0].keypoints_size(),
            config.has_keypoint_head() ? 9 : 0);
}

TEST(Builder, EveryValidCombinationTakesAStepAndDetects) {
  std::vector<Texts> bodies = {
      {"vgg16 { width: 1 } no_neck {} box_head { roi_pool {} }"},
      {"vgg_cnn_m { frozen_stages: 4 } no_neck {} rpn { channels: 8 }"},
      {"freeze_body: true"}};
  for (const char* neck :
       {"", "no_neck {}", "no_neck {} box_head { roi_pool {} }", kC4}) {
    bodies.push_back({neck});
    for (const char* link :
         {"", "rpn { visibility_loss: true }", "clip { link: AVERAGE }",
          "clip { link: CENTER_SLICE }"})
      bodies.push_back({neck, kClips, link});
  }
  for (Texts parts : bodies) {
    parts.emplace_back();
    for (const char* heads :
         {"", "no_mask_head {}", "no_keypoint_head {}",
          "no_mask_head {} no_keypoint_head {}",
          "no_mask_head {} no_keypoint_head {} no_box_head {}"}) {
      parts.back() = heads;
      SCOPED_TRACE(testing::PrintToString(parts));
      ExpectRuns(Narrow(parts));
    }
  }
}

TEST(Builder, RunsEachOptionOfClipsAndEachNewPreset) {
  for (const char* option :
       {"resnet { depth: 50 }", "preprocess { frames: 2 }",
        "preprocess { frames: 5 } clip { body_taps: 5 head_taps: 1 }",
        "rpn { objectness: SOFTMAX anchors { tubes: COMBINATIONS } }",
        "rpn { anchors { tubes: PERMUTATIONS } }"}) {
    SCOPED_TRACE(option);
    ExpectRuns(Narrow({kClips, option}));
  }
  for (const char* preset :
       {"mask_rcnn_r50_fpn", "keypoint_rcnn_r50_fpn", "keypoint_rcnn_r18_3d",
        "mask_keypoint_rcnn_lite", "tube_rcnn_lite"}) {
    SCOPED_TRACE(preset);
    ModelConfig config = ModelPreset(preset).value();
    ASSERT_OK(
        OverrideWithText(R"pb(
                           preprocess { short_side: 64 train_short_sides: 64 }
                           resnet { width: 2 }
                           rpn { proposals { test_post_nms: 2 } }
                           roi_sampling { samples: 4 }
                           box_head { detections { max_detections: 1 } })pb",
                         config));
    if (config.has_keypoint_head())
      config.mutable_keypoint_head()->set_channels(16);
    FitToData(Video(), /*vary_scale=*/false, config);
    ExpectRuns(config);
  }
}

TEST(Builder, RefusesWhatIsInvalidByName) {
  const std::pair<const char*, const char*> cases[] = {
      {"no_box_head {}", "mask_head needs a box_head"},
      {"no_box_head {} no_mask_head {}", "keypoint_head needs a box_head"},
      {"preprocess { frames: 3 } vgg16 {} no_neck {}", "need the body resnet"},
      {"preprocess { frames: 3 } no_rpn {}", "KEEP_TIME needs an rpn"},
      {"rpn { visibility_loss: true }", "visibility_loss needs"},
      {"preprocess { frames: 3 } clip { temporal_stages: 1 }",
       "temporal_stages"},
      {"preprocess { frames: 32 } rpn { anchors { tubes: COMBINATIONS } }",
       "at most 4096 anchors"},
      {"clip { head_taps: 2 }", "head_taps"},
      {"mask_head { layers: 0 }", "mask_head.layers"},
      {"keypoint_head { upscale: 9 }", "keypoint_head.upscale"}};
  for (const auto& [overrides, message] : cases)
    EXPECT_ERROR(BuildModel(Narrow({overrides})), message);
}

TEST(ModelFile, AnImpossibleConfigurationIsRefusedBeforeAnythingLarge) {
  TensorFile file = ToFile(Initialized(Narrow())).value();
  const std::string sound = file.metadata["config"];
  const auto path = FreshDirectory() / "model.safetensors";
  const std::pair<const char*, const char*> cases[] = {
      {"preprocess { short_side: 2000000000 }", "short_side"},
      {"preprocess { pad_multiple: 2000000000 }", "pad_multiple"},
      {"preprocess { frames: 2000000000 }", "frames"},
      {"roi_sampling { samples: 2000000000 }", "samples"},
      {"box_head { detections { max_detections: 2000000000 } }",
       "max_detections"},
      {"box_head { roi_align { sampling_ratio: 2000000000 } }",
       "sampling_ratio"},
      {"mask_head { pool_size: 2000000000 }", "pool_size"},
      {"keypoint_head { layers: 64 channels: 2048 }", "must be float32 [2048"},
      {"keypoint_head { skeletons {} }", "one entry for each class"},
      {"keypoint_head { skeletons: [{names: 'a' limbs: [0, 1]}, {}, {}] }",
       "limbs"}};
  for (const auto& [overrides, message] : cases) {
    ModelConfig config;
    ASSERT_OK(ParseText(sound, config));
    ASSERT_OK(OverrideWithText(overrides, config));
    file.metadata["config"] = ToText(config);
    ASSERT_OK(WriteSafetensors(path, file));
    EXPECT_ERROR(LoadModel(path), message);
  }
}

TEST(Heads, TorchvisionsPresetsStartTheirPredictorAsItDoes) {
  for (const auto& [preset, deviation] :
       {std::pair("faster_rcnn_r18_fpn", std::sqrt(1.0 / 3 / 1024)),
        {"faster_rcnn_vgg16", 0.001}}) {
    ModelConfig config = ModelPreset(preset).value();
    config.add_classes("cell");
    const Model model = BuildModel(config).value();
    const auto weight = std::ranges::find(
        model.parameters(), "roi_heads.box_predictor.bbox_pred.weight",
        [](const Parameter& parameter) { return parameter.spec.name; });
    ASSERT_NE(weight, model.parameters().end());
    EXPECT_FLOAT_EQ(weight->spec.init.deviation, deviation) << preset;
  }
}

TEST(Heads, ABatchWithNoObjectGivesLossesOfZero) {
  roidb::Roidb empty = Video();
  for (roidb::Image& image : *empty.mutable_images()) image.clear_objects();
  for (const char* time : {"", kClips}) {
    Model model =
        Initialized(Narrow({time, "box_head { detections { min_score: 1 } }"}));
    const TensorMap results =
        Step(model, TrainingBatch(model.config(), nullptr, empty));
    for (const char* loss : {"mask", "keypoints"})
      EXPECT_EQ(*results.at(loss).data<float>(), 0);
    EXPECT_TRUE(model.Detect(Frame(model, 0))->at(0).empty());
  }
}

// Along each layer's own gradient, with the regions held still.
TEST(Heads, GradientsOfTubesPassANumericCheck) {
  for (const char* neck : {"", kC4}) {
    Model model =
        Initialized(Narrow({kClips, "rpn { visibility_loss: true }", neck}));
    Minibatch batch = TrainingBatch(model.config());
    batch.proposals = model.Predict(batch)->proposals.rois;
    const TensorMap gradients = Step(model, batch);
    for (Parameter& parameter : model.parameters()) {
      const std::string& name = parameter.spec.name;
      if (!name.ends_with("weight") || !parameter.spec.trained ||
          (name.starts_with(kBodyPrefix) &&
           !absl::StrContains(name, "layer2.1.conv1")))
        continue;
      const Tensor& direction = gradients.at(name);
      const Tensor start = parameter.value;
      const double norm = std::sqrt(Dot(direction, direction));
      if (norm == 0) continue;
      const auto loss_at = [&](double distance) {
        parameter.value = *Scaled(direction, distance / norm);
        EXPECT_OK(AddInto(start, parameter.value));
        Objective objective;
        EXPECT_OK(model.AddLosses(batch, objective));
        parameter.value = start;
        double sum = 0;
        for (const LossTerm& term : objective.terms())
          sum += *term.value.data<float>();
        return sum;
      };
      EXPECT_NEAR((loss_at(1e-3) - loss_at(-1e-3)) / 2e-3, norm,
                  0.05 * norm + 5e-4)
          << name;
    }
  }
}

TEST(Stages, DescribeOnlyTheDetectionsThatTheCallerKeeps) {
  const Model model = Initialized(Narrow());
  const Minibatch frame = Frame(model, 0);
  const Features features = model.Extract(frame).value();
  Predictions predictions = model.FindBoxes(features, frame).value();
  EXPECT_FALSE(predictions.masks.defined());
  predictions.detections.counts = Tensor::Full({1}, 1);
  ASSERT_OK(model.Describe(features, frame, predictions));
  EXPECT_EQ(predictions.masks.shape(), Shape({1, 1, 6, 6}));
  EXPECT_EQ(ToObjects(predictions, frame.sources, model.config())
                ->at(0)
                .at(0)
                .DebugString(),
            model.Detect(frame)->at(0).at(0).DebugString());
}

TEST(Stages, DescribeACrowdAsTheyDoEachOfIt) {
  const Model model = Initialized(Narrow());
  const Minibatch frame = Frame(model, 0);
  const Features features = model.Extract(frame).value();
  const auto describe = [&](const Tensor& boxes, int32_t count) {
    Predictions predictions = {
        .detections = {.boxes = boxes.Reshaped({1, boxes.dim(0), 4}),
                       .labels = Tensor::Full<int32_t>({1, boxes.dim(0)}, 1),
                       .counts = Tensor::Full({1}, count)}};
    EXPECT_OK(model.Describe(features, frame, predictions));
    return predictions;
  };
  const Tensor boxes = RandomBoxes({900, 4}, {0, 0, 40, 40}, 8, 30, 1);
  const Predictions all = describe(boxes, 600);
  for (const int i : {0, 255, 256, 599}) {
    const Predictions one = describe(boxes.Slice(i, i + 1), 1);
    EXPECT_LT(RelativeError(all.masks[0][i], one.masks[0][0]), 1e-4);
    EXPECT_LT(RelativeError(all.keypoints[0][i], one.keypoints[0][0]), 1e-4);
  }
  EXPECT_EQ(all.masks.dim(1), 600);
}

TEST(Keypoints, EachClassGetsItsOwn) {
  ModelConfig config =
      Narrow({"box_head { detections { max_detections: 12 } }"});
  ASSERT_OK(
      OverrideWithText("keypoint_head { skeletons: [{names: 'a'}, {}, {names: "
                       "['b', 'c', 'a', 'd']}] }",
                       config));
  const Model model = Initialized(config);
  std::map<int, int> counts;
  for (const auto found = model.Detect(Frame(model, 0));
       const roidb::Object& object : found->at(0))
    counts[object.label()] = object.keypoint_scores_size();
  EXPECT_EQ(counts, (std::map<int, int>{{1, 1}, {2, 0}, {3, 4}}));
}

TEST(PasteMask, FillsItsBoxWithinTheImage) {
  const auto counts = [](const Box& box) {
    const roidb::RunLengths runs =
        PasteMask(Floats(196, 9), 14, box, {5, 4}, /*aligned=*/true);
    return std::vector(runs.counts().begin(), runs.counts().end());
  };
  using Counts = std::vector<uint32_t>;
  EXPECT_EQ(counts({1, 1, 3, 3}), Counts({5, 2, 2, 2, 9}));
  EXPECT_EQ(counts({-9, -9, 2, 30}), Counts({0, 8, 12}));
  EXPECT_EQ(counts({0, 0, 5, 4}), Counts({0, 20}));
  EXPECT_EQ(counts({2, 2, 2, 2}), Counts({20}));
}

TEST(PasteMask, AgreesWithResizingEveryPixel) {
  constexpr int kSize = 6;
  constexpr int kScale = 15;
  constexpr int kSide = kSize * kScale;
  const Floats logits = RandomTensor({kSize, kSize}, 1).ToVector<float>();
  const roidb::RunLengths runs = PasteMask(logits, kSize, {0, 0, kSide, kSide},
                                           {kSide, kSide}, /*aligned=*/true);
  const auto tent = [](int pixel, int cell) {
    return std::max(0.0, 1 - std::abs((pixel + 0.5) / kScale - 0.5 - cell));
  };
  int pixel = 0;
  for (int run = 0; run < runs.counts_size(); ++run) {
    for (uint32_t i = 0; i < runs.counts(run); ++i, ++pixel) {
      double value = 0;
      for (int cell = 0; cell < kSize * kSize; ++cell) {
        value += tent(pixel % kSide, cell / kSize) *
                 tent(pixel / kSide, cell % kSize) /
                 (1 + std::exp(-logits[cell]));
      }
      ASSERT_GT(run % 2 ? value - 0.5 : 0.5 - value, -1e-5) << pixel;
    }
  }
  EXPECT_EQ(pixel, kSide * kSide);
}

using HeadsOnADevice = DeviceTest;
FRCNN_ON_EVERY_DEVICE(HeadsOnADevice);

TEST_P(HeadsOnADevice, AStepAndItsDetectionsMatchTheHosts) {
  for (const ModelConfig& config :
       {Narrow({"resnet { width: 8 }"}),
        Narrow({kClips, "resnet { width: 8 } rpn { visibility_loss: true }"}),
        Narrow({kClips, kC4, "resnet { width: 8 }"})}) {
    Model host = Initialized(config);
    Model model = Initialized(config);
    model.parameters().MoveTo(device());
    Minibatch there = TrainingBatch(config, device());
    Minibatch batch = there;
    for (Tensor* tensor : batch.tensors()) *tensor = tensor->ToHost().value();
    // Rounding may not choose other regions.
    batch.proposals = host.Predict(batch)->proposals.rois;
    there.proposals = There(batch.proposals);

    const TensorMap actual = Step(model, there);
    double error = 0, size = 0;
    for (const auto& [name, expected] : Step(host, batch)) {
      // A softmax does not feel a bias, so that gradient is all rounding.
      if (name.ends_with("kps_score_lowres.bias")) continue;
      const double norm = Dot(expected, expected);
      const double relative = RelativeError(actual.at(name), expected);
      if (!halves() || expected.rank() == 0) {
        EXPECT_LT(relative, halves() ? 0.03 : 2e-3) << name;
      }
      if (norm == 0 || expected.rank() == 0) continue;
      error += relative * relative * norm;
      size += norm;
    }
    EXPECT_LT(std::sqrt(error / size), 0.15);

    // Nothing in a step may wait for the device.
    EXPECT_OK(device()->InStep([&] {
      Objective objective;
      absl::Status status = model.AddLosses(there, objective);
      status.Update(objective.tape()->Backward());
      for (Parameter& parameter : model.parameters()) parameter.gradient.Take();
      return status;
    }));
    const auto found =
        VideoDetector(model, /*appearance=*/true).Push(Frame(model, 0));
    EXPECT_OK(found);
    if (!halves())
      ExpectAlike(model.Detect(Frame(model, 0))->at(0),
                  host.Detect(Frame(host, 0))->at(0));
  }
}

}  // namespace

}  // namespace frcnn
