// Models with masks, keypoints and clips.

#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "frcnn/base/testing.h"
#include "frcnn/data/rle.h"
#include "frcnn/data/shapes.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/models/inflate.h"
#include "frcnn/models/labels.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/paste_mask.h"
#include "frcnn/models/presets.h"
#include "frcnn/models/to_objects.h"
#include "frcnn/models/torchvision.h"
#include "frcnn/models/video_detector.h"
#include "frcnn/ops/device_testing.h"
#include "frcnn/ops/elementwise.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

using Floats = std::vector<float>;
using Texts = std::vector<std::string_view>;

const roidb::Roidb& Video() {
  static const auto* const video =
      new roidb::Roidb(GenerateShapes({.train_images = 4,
                                       .size = 64,
                                       .masks = true,
                                       .keypoints = true,
                                       .frames = 4},
                                      ShapesSplit::kTrain)
                           .value());
  return *video;
}

constexpr char kClips[] =
    "preprocess { frames: 3 } clip { temporal_stages: [3, 4, 5] } ";
constexpr char kC4[] =
    "resnet { last_stage: 4 } no_neck {} box_head { res5 {} } ";

// Each of `overrides` is merged in turn.
ModelConfig Narrow(const Texts& overrides = {}) {
  ModelConfig config = ModelPreset("mask_keypoint_rcnn_tiny").value();
  EXPECT_OK(OverrideWithText(
      R"pb(
        preprocess { short_side: 64 }
        resnet { width: 2 }
        fpn { channels: 8 }
        rpn {
          targets { samples: 16 }
          proposals { train_post_nms: 10 test_post_nms: 4 }
        }
        roi_sampling { samples: 6 }
        box_head {
          roi_align { size: 2 }
          mlp { width: 8 }
          detections { max_detections: 3 }
        }
        mask_head { pool_size: 3 layers: 1 channels: 8 }
        keypoint_head { pool_size: 3 layers: 1 channels: 8 upscale: 2 }
      )pb",
      config));
  for (const std::string_view text : overrides)
    EXPECT_OK(OverrideWithText(text, config));
  FitToData(Video(), /*vary_scale=*/false, config);
  return config;
}

Model Initialized(const ModelConfig& config, uint64_t seed = 0) {
  Model model = BuildModel(config).value();
  model.parameters().Initialize(seed);
  return model;
}

Minibatch TrainingBatch(const ModelConfig& config, Device* device = nullptr,
                        const roidb::Roidb& roidb = Video()) {
  return Loader::ForTraining(
             roidb, config.preprocess(),
             {.batch_size = 2, .device = device, .labels = LabelsOf(config)})
      ->Load(0)
      .value();
}

Minibatch Frame(const Model& model, int index) {
  return Loader::ForEvaluation(Video(), model.config().preprocess(),
                               {.device = model.device()})
      ->Load(index)
      .value();
}

// The losses and the trained parameters' gradients, by name, on the host.
TensorMap Step(Model& model, const Minibatch& batch) {
  Objective objective;
  EXPECT_OK(model.AddLosses(batch, objective));
  EXPECT_OK(objective.tape()->Backward());
  TensorMap results;
  for (const LossTerm& term : objective.terms())
    results[term.name] = term.value.ToHost().value();
  for (Parameter& parameter : model.parameters()) {
    const Tensor gradient = parameter.gradient.Take();
    EXPECT_EQ(gradient.defined(), parameter.spec.trained)
        << parameter.spec.name;
    if (gradient.defined())
      results[parameter.spec.name] = gradient.ToHost().value();
  }
  for (const auto& [name, value] : results)
    EXPECT_TRUE(std::isfinite(Dot(value, value))) << name;
  return results;
}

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

TEST(FineTuning, KeepsMatchingKeypointsAndClassesAndAddsOrDropsHeads) {
  const TensorFile source = ToFile(Initialized(Narrow(), 1)).value();
  const auto tuned = [](const TensorFile& from, const ModelConfig& config) {
    Model model = BuildModel(config).value();
    EXPECT_OK(InitializeFrom(from, 0, model));
    return ToFile(model).value();
  };
  ModelConfig config = Narrow();
  ASSERT_OK(OverrideWithText(
      absl::StrCat(
          "classes: ['eel', '", config.classes(0),
          "'] keypoint_head { skeletons: [{}, {names: ['tail', 'nose']}] }"),
      config));
  const TensorFile result = tuned(source, config);
  const auto keypoint = [](const TensorFile& file, int k) {
    return file.tensors
        .at("roi_heads.keypoint_predictor.kps_score_lowres.weight")
        .Permuted({1, 0, 2, 3})[k];
  };
  EXPECT_EQ(RelativeError(keypoint(result, 1), keypoint(source, 0)), 0);
  for (int k = 0; k < 3; ++k)
    EXPECT_GT(RelativeError(keypoint(result, 0), keypoint(source, k)), 0.5);
  const std::string logits = "roi_heads.mask_predictor.mask_fcn_logits.weight";
  EXPECT_EQ(
      RelativeError(result.tensors.at(logits)[2], source.tensors.at(logits)[1]),
      0);

  const TensorFile boxes =
      tuned(source, Narrow({"no_mask_head {} no_keypoint_head {}"}));
  const std::string fc6 = "roi_heads.box_head.fc6.weight";
  EXPECT_EQ(RelativeError(tuned(boxes, Narrow()).tensors.at(fc6),
                          source.tensors.at(fc6)),
            0);
  Model deeper = BuildModel(Narrow({"mask_head { layers: 2 }"})).value();
  EXPECT_ERROR(InitializeFrom(source, 0, deeper),
               "no tensor roi_heads.mask_head.1.0");
}

TEST(Torchvision, ReadsBothSpellingsAndRefusesWhatDoesNotFit) {
  const TensorMap newer = Initialized(Narrow(), 1).parameters().Save().value();
  TensorMap older = {
      {"module.backbone.body.bn1.num_batches_tracked", Tensor::Zeros({})}};
  for (const auto& [name, tensor] : newer) {
    older["module." +
          absl::StrReplaceAll(name, {{"conv.0.0.", "conv."},
                                     {"mask_head.0.0.", "mask_head.mask_fcn1."},
                                     {"blocks.0.0.", "blocks.0."},
                                     {"blocks.1.0.", "blocks.1."},
                                     {"blocks.2.0.", "blocks.2."},
                                     {"blocks.3.0.", "blocks.3."}})] = tensor;
  }
  ModelConfig config = Narrow();
  config.clear_classes();
  config.mutable_keypoint_head()->clear_skeletons();
  for (const TensorMap& state_dict : {newer, older}) {
    const absl::StatusOr<Model> model = FromTorchvision(config, state_dict);
    ASSERT_OK(model);
    EXPECT_EQ(model->config().classes(2), "3");
    EXPECT_EQ(model->config().keypoint_head().skeletons(2).names_size(), 3);
    for (const TensorMap saved = model->parameters().Save().value();
         const auto& [name, tensor] : saved)
      EXPECT_EQ(RelativeError(tensor, newer.at(name)), 0) << name;
  }
  ASSERT_OK(OverrideWithText(
      "classes: ['__background__', 'a', 'b', 'c'] no_mask_head {}", config));
  EXPECT_ERROR(FromTorchvision(config, newer),
               "no place for roi_heads.mask_head");
  config.add_classes("d");
  EXPECT_ERROR(FromTorchvision(config, newer),
               "3 classes besides the background, but 4");
}

TEST(Inflation, SpreadsAKernelAsEachModeSays) {
  const auto taps = [](ClipConfig::Inflation mode) {
    return Inflate(Tensor::Of<float>({2, 1, 1, 1}, {3, 6}), 3, mode,
                   RandomKey(1))
        .ToVector<float>();
  };
  EXPECT_EQ(taps(ClipConfig::CENTER_ONLY), Floats({0, 3, 0, 0, 6, 0}));
  EXPECT_EQ(taps(ClipConfig::REPEAT), Floats({3, 3, 3, 6, 6, 6}));
  EXPECT_EQ(taps(ClipConfig::MEAN_REPEAT), Floats({1, 1, 1, 2, 2, 2}));
  const Floats noisy = taps(ClipConfig::CENTER_ONLY_REST_RANDOM);
  EXPECT_EQ(noisy[4], 2);
  EXPECT_TRUE(noisy[0] != 0 && std::abs(noisy[0]) < 0.002);
}

TEST(Inflation, ACentredBodyGivesIts2dBodysFeaturesOnEveryFrame) {
  for (const char* body :
       {"resnet { width: 16 } no_neck {}", "resnet { depth: 50 } no_neck {}"}) {
    const Model flat = Initialized(Narrow({body}), 1);
    TensorFile classifier;
    for (const TensorFile file = ToFile(flat).value();
         const auto& [name, tensor] : file.tensors) {
      if (name.starts_with(kBodyPrefix))
        classifier.tensors[name.substr(kBodyPrefix.size())] = tensor;
    }
    Model model = BuildModel(Narrow({body, kClips})).value();
    ASSERT_OK(InitializeFrom(classifier, 0, model));
    const Tensor clip = RandomTensor({1, 3, 64, 96, 3}, 2);
    EXPECT_LT(RelativeError(model.Extract({.images = clip})->at(0).value[0],
                            flat.Extract({.images = clip[0]})->at(0).value),
              1e-5);
  }
}

void ExpectAlike(const std::vector<roidb::Object>& actual,
                 const std::vector<roidb::Object>& expected) {
  ASSERT_FALSE(expected.empty());
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) {
    EXPECT_NEAR(actual[i].score(), expected[i].score(), 1e-4);
    EXPECT_NEAR(actual[i].box().x1(), expected[i].box().x1(), 1e-2);
    EXPECT_NEAR(actual[i].box().y2(), expected[i].box().y2(), 1e-2);
    EXPECT_NEAR(RunsArea(actual[i].mask().runs()),
                RunsArea(expected[i].mask().runs()), 2);
    EXPECT_NEAR(actual[i].keypoints(3), expected[i].keypoints(3), 1e-2);
  }
}

TEST(Inflation, AWholeModelDetectsOnAStillClipAsBefore) {
  for (const char* neck : {"", kC4}) {
    const Model flat = Initialized(Narrow({neck}), 1);
    for (const char* link :
         {"rpn { visibility_loss: true }", "clip { link: AVERAGE }",
          "clip { link: CENTER_SLICE }"}) {
      SCOPED_TRACE(absl::StrCat(neck, link));
      Model model = BuildModel(Narrow({neck, kClips, link})).value();
      ASSERT_OK(InitializeFrom(ToFile(flat).value(), 0, model));
      ExpectAlike(model.Detect(Frame(model, 1))->at(0),
                  flat.Detect(Frame(flat, 1))->at(0));
    }
  }
}

TEST(VideoDetector, GivesEachFrameWhatItsWholeClipWould) {
  for (const char* time :
       {"", "preprocess { frames: 3 } clip { temporal_stages: 4 }",
        "preprocess { frames: 4 } clip { temporal_stages: 2 link: AVERAGE }",
        "preprocess { frames: 5 }"}) {
    const Model model = Initialized(Narrow({time}));
    const int frames = model.config().preprocess().frames();
    VideoDetector detector(model, /*appearance=*/true);
    for (const int length : {4, 1}) {
      SCOPED_TRACE(absl::StrCat(time, length));
      VideoDetector::Frames found;
      for (int i = 0; i <= length; ++i) {
        const auto ready =
            i < length ? detector.Push(Frame(model, i)) : detector.Finish();
        ASSERT_OK(ready);
        found.insert(found.end(), ready->begin(), ready->end());
      }
      ASSERT_EQ(found.size(), length);
      for (int key = 0; key < length; ++key) {
        Minibatch clip = Frame(model, key);
        Shape shape = clip.images.shape();
        shape.insert(shape.begin() + 1, frames);
        if (frames > 1) clip.images = Tensor::Empty(shape);
        for (int t = 0; frames > 1 && t < frames; ++t)
          clip.images[0][t].CopyFrom(
              Frame(model, std::clamp(key + t - frames / 2, 0, length - 1))
                  .images);
        ExpectAlike(found[key], model.Detect(clip)->at(0));
        EXPECT_EQ(found[key][0].appearance_size(), 4 * 8);
      }
    }
  }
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
