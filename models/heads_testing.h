// A narrow model with every head, and clips to run it on, for tests.

#ifndef FRCNN_MODELS_HEADS_TESTING_H_
#define FRCNN_MODELS_HEADS_TESTING_H_

#include <cmath>
#include <string>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/data/rle.h"
#include "frcnn/data/shapes.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/models/labels.h"
#include "frcnn/models/presets.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {

using Floats = std::vector<float>;
using Texts = std::vector<std::string_view>;

inline const roidb::Roidb& Video() {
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

inline constexpr char kClips[] =
    "preprocess { frames: 3 } clip { temporal_stages: [3, 4, 5] } ";
inline constexpr char kC4[] =
    "resnet { last_stage: 4 } no_neck {} box_head { res5 {} } ";

// Each of `overrides` is merged in turn.
inline ModelConfig Narrow(const Texts& overrides = {}) {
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

inline Model Initialized(const ModelConfig& config, uint64_t seed = 0) {
  Model model = BuildModel(config).value();
  model.parameters().Initialize(seed);
  return model;
}

inline Minibatch TrainingBatch(const ModelConfig& config,
                               Device* device = nullptr,
                               const roidb::Roidb& roidb = Video()) {
  return Loader::ForTraining(
             roidb, config.preprocess(),
             {.batch_size = 2, .device = device, .labels = LabelsOf(config)})
      ->Load(0)
      .value();
}

inline Minibatch Frame(const Model& model, int index) {
  return Loader::ForEvaluation(Video(), model.config().preprocess(),
                               {.device = model.device()})
      ->Load(index)
      .value();
}

// The losses and the trained parameters' gradients, by name, on the host.
inline TensorMap Step(Model& model, const Minibatch& batch) {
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

inline void ExpectAlike(const std::vector<roidb::Object>& actual,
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

}  // namespace frcnn

#endif  // FRCNN_MODELS_HEADS_TESTING_H_
