#include "frcnn/models/model.h"

#include <cmath>
#include <string>

#include "frcnn/base/testing.h"
#include "frcnn/data/records.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/models/functions.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/presets.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

ModelConfig SmallConfig(const std::string& overrides = "") {
  ModelConfig config = ModelPreset("faster_rcnn_r18_fpn").value();
  EXPECT_OK(OverrideWithText(R"pb(
                               classes: [ "cat", "dög" ]
                               resnet { width: 2 }
                               fpn { channels: 4 }
                               roi_sampling { samples: 8 }
                               box_head { mlp { width: 8 } }
                             )pb",
                             config));
  EXPECT_OK(OverrideWithText(overrides, config));
  return config;
}

Model SmallModel(const std::string& overrides = "", uint64_t seed = 0) {
  Model model = BuildModel(SmallConfig(overrides)).value();
  model.parameters().Initialize(seed);
  return model;
}

Minibatch SmallBatch(int objects) {
  return {.images = RandomTensor({1, 64, 96, 3}, 1),
          .image_sizes = Tensor::Of<int32_t>({1, 2}, {60, 90}),
          .image_scales = Tensor::Full<float>({1}, 1),
          .objects = {.boxes = Tensor::Of<float>({1, 1, 4}, {10, 12, 50, 44}),
                      .counts = Tensor::Full({1}, objects)},
          .random_keys = Tensor::Zeros({1}, DType::kUInt64)};
}

void ExpectTrains(const ModelConfig& config, int objects = 1) {
  Model model = BuildModel(config).value();
  model.parameters().Initialize(0);
  Objective objective;
  ASSERT_OK(model.AddLosses(SmallBatch(objects), objective));
  ASSERT_OK(objective.tape()->Backward());
  for (const LossTerm& term : objective.terms())
    EXPECT_LT(*term.value.data<float>(), 3) << term.name;
  for (Parameter& parameter : model.parameters()) {
    const Tensor gradient = parameter.gradient.Take();
    EXPECT_TRUE(parameter.spec.trained || !gradient.defined())
        << parameter.spec.name;
    if (!parameter.spec.trained) continue;
    ASSERT_TRUE(gradient.defined()) << parameter.spec.name;
    EXPECT_TRUE(std::isfinite(Dot(gradient, gradient))) << parameter.spec.name;
  }
  EXPECT_OK(model.Predict(SmallBatch(0)));
}

TEST(Model, RunsAStepWithEachOption) {
  for (const char* overrides :
       {"resnet { depth: 34 frozen_stages: 0 }",
        "resnet { depth: 50 frozen_stages: 5 }", "resnet { depth: 101 }",
        "resnet { depth: 152 }",
        "fpn { finest_stride: 16 } rpn { anchors { levels: [{ sizes: 32 }, { "
        "sizes: 64 }, { sizes: 99 }] } }",
        "box_head { roi_align { size: 3 sampling_ratio: 0 aligned: true } "
        "smooth_l1_sigma: inf }"}) {
    SCOPED_TRACE(overrides);
    ExpectTrains(SmallConfig(overrides));
  }
  ExpectTrains(
      SmallConfig("no_neck {} rpn { anchors { levels { sizes: [32, 64] } } }"));
  ExpectTrains(SmallConfig(), /*objects=*/0);
}

TEST(Model, RunsAStepOfEachOriginalDesign) {
  const std::string vgg16 = "vgg16 { width: 2 } ";
  const std::string mlp = "box_head { mlp { width: 8 } }";
  const std::pair<const char*, std::string> designs[] = {
      {"faster_rcnn_vgg16", vgg16 + mlp},
      {"faster_rcnn_vgg16", vgg16 + mlp +
                                "freeze_body: true rpn { targets { "
                                "positive_weight: 0.3 allowed_border: 500 } }"},
      {"rpn_vgg16", vgg16},
      {"faster_rcnn_vgg_cnn_m_1024", mlp},
      {"faster_rcnn_r18_c4",
       "resnet { width: 2 } box_head { roi_align {} res5 { stride: 1 } }"},
      {"faster_rcnn_r50_c4", "resnet { width: 2 }"},
      {"faster_rcnn_r101_c4", "resnet { width: 2 }"}};
  for (const auto& [preset, overrides] : designs) {
    SCOPED_TRACE(preset);
    ModelConfig config = ModelPreset(preset).value();
    config.add_classes("cat");
    ASSERT_OK(OverrideWithText(overrides, config));
    ExpectTrains(config);
  }
}

TEST(Model, HasTorchvisionsNumberOfWeights) {
  ModelConfig config = ModelPreset("faster_rcnn_r50_fpn").value();
  for (int i = 0; i < 90; ++i) config.add_classes(absl::StrCat(i));
  const Model model = BuildModel(config).value();
  int64_t weights = 0;
  for (const Parameter& parameter : model.parameters()) {
    const Shape& shape = parameter.spec.shape;
    int64_t size = 1;
    for (const int64_t length : shape) size *= length;
    if (parameter.spec.trained || shape.size() > 1) weights += size;
  }
  // FasterRCNN_ResNet50_FPN_Weights.COCO_V1's num_params.
  EXPECT_EQ(weights, 41755286);
}

TEST(Model, RefusesImpossibleSettingsByName) {
  EXPECT_ERROR(BuildModel(SmallConfig("resnet { depth: 19 }")), "resnet.depth");
  EXPECT_ERROR(BuildModel(SmallConfig("fpn { finest_stride: 3 }")),
               "finest_stride");
  EXPECT_ERROR(BuildModel(SmallConfig("fpn { finest_stride: 8 }")), "levels");
  EXPECT_ERROR(BuildModel(SmallConfig("box_head { mlp { width: 0 } }")),
               "mlp.width");
  EXPECT_ERROR(BuildModel(SmallConfig("box_head { roi_pool {} }")),
               "roi_pool reads a single level");
  EXPECT_ERROR(BuildModel(SmallConfig("box_head { res5 {} }")), "res5 needs");
  EXPECT_ERROR(BuildModel(SmallConfig("box_head { class_statistics {} }")),
               "class_statistics");
  EXPECT_ERROR(BuildModel(SmallConfig("vgg16 {}")), "fpn needs");
  EXPECT_ERROR(BuildModel(SmallConfig("no_rpn {} no_box_head {}")),
               "needs an rpn");
  EXPECT_ERROR(BuildModel({}), "needs a body");
  EXPECT_ERROR(ModelPreset("yolo"), "faster_rcnn_lite");
}

// The hidden map is used by a pool, which does not gate its gradient, and by
// two layers, which do, one of them as a shortcut too.
TEST(Tape, PassesAGradientCheckThroughSharedValues) {
  Parameters parameters;
  const ConvLayer first(parameters,
                        {.name = "first",
                         .shape = {3, 3, 3, 2},
                         .norm = FrozenNormSpec{"norm", {}, 0.5, 2}});
  const ConvLayer second(parameters, {.name = "second", .shape = {3, 1, 1, 3}});
  parameters.Initialize(1);
  // A bias of 0 would put the sums of dead pixels on the ReLU's corner.
  std::prev(parameters.end())->value = RandomTensor({3}, 4);
  const Tensor input = RandomTensor({1, 4, 4, 2}, 2);
  const Tensor weights = RandomTensor({1, 4, 4, 3}, 3);
  const auto forward = [&](Tape* tape) {
    const Variable hidden =
        first.Forward({input}, tape, {.relu = true}).value();
    const Variable coarse =
        Upsample(MaxPool(hidden, {}, tape).value(), 4, 4, tape).value();
    const Variable sum =
        second.Forward(hidden, tape, {.addend = &hidden, .relu = true}).value();
    return second.Forward(sum, tape, {.addend = &coarse}).value();
  };
  Tape tape;
  ASSERT_OK(forward(&tape).gradient->Add(weights.Clone()));
  ASSERT_OK(tape.Backward());
  for (Parameter& parameter : parameters) {
    if (!parameter.spec.trained) continue;
    const Tensor numeric = NumericGradient(
        parameter.value, [&] { return Dot(forward(nullptr).value, weights); },
        5e-4);
    EXPECT_LT(RelativeError(parameter.gradient.Take(), numeric), 2e-3)
        << parameter.spec.name;
  }
}

TEST(ModelFile, HoldsTheWholeModel) {
  const Model model = SmallModel();
  const auto path = FreshDirectory() / "model.safetensors";
  TensorFile file = ToFile(model).value();
  EXPECT_EQ(file.tensors.at("backbone.body.conv1.weight").shape(),
            Shape({2, 3, 7, 7}));
  EXPECT_EQ(file.tensors.at("roi_heads.box_head.fc6.weight").shape(),
            Shape({8, 196}));
  ASSERT_OK(WriteSafetensors(path, file));
  const Model loaded = LoadModel(path).value();
  EXPECT_EQ(loaded.config().classes(1), "dög");
  EXPECT_EQ(loaded.Predict(SmallBatch(0))->detections.boxes.ToVector<float>(),
            model.Predict(SmallBatch(0))->detections.boxes.ToVector<float>());

  file.metadata["format_version"] = "2";
  EXPECT_ERROR(ConfigOf(file), "newer");
  file = ToFile(model).value();
  file.metadata["config"] =
      ToText(SmallConfig("fpn { channels: 2048 } box_head { roi_align { size: "
                         "64 } mlp { width: 16384 } }"));
  ASSERT_OK(WriteSafetensors(path, file));
  EXPECT_ERROR(LoadModel(path), "must be float32 [2048");
}

TEST(ModelFile, FineTuningKeepsTheRowsOfMatchingClasses) {
  const TensorFile source = ToFile(SmallModel("", /*seed=*/1)).value();
  Model model =
      BuildModel(SmallConfig(R"(classes: ["dög", "eel", "cat"])")).value();
  ASSERT_OK(InitializeFrom(source, 0, model));
  const TensorMap result = model.parameters().Save().value();
  const std::string regressor = "roi_heads.box_predictor.bbox_pred.weight";
  const auto rows = [&](const TensorMap& tensors, int64_t label) {
    return tensors.at(regressor)
        .Slice(4 * label, 4 * label + 4)
        .ToVector<float>();
  };
  EXPECT_EQ(rows(result, 0), rows(source.tensors, 0));
  EXPECT_EQ(rows(result, 1), rows(source.tensors, 2));
  EXPECT_EQ(rows(result, 3), rows(source.tensors, 1));
  for (const int label : {0, 1, 2})
    EXPECT_NE(rows(result, 2), rows(source.tensors, label));
  EXPECT_EQ(RelativeError(result.at("rpn.head.conv.0.0.weight"),
                          source.tensors.at("rpn.head.conv.0.0.weight")),
            0);

  Model wider =
      BuildModel(SmallConfig("box_head { mlp { width: 9 } }")).value();
  EXPECT_ERROR(InitializeFrom(source, 0, wider), "fc6");
}

TEST(ModelFile, LoadsAClassifiersBodyOfTheSameDepthOnly) {
  const auto classifier = [](const std::string& overrides) {
    TensorFile file = {.tensors = {{"fc.weight", Tensor::Zeros({5, 16})}}};
    for (const TensorMap saved =
             SmallModel(overrides, /*seed=*/1).parameters().Save().value();
         const auto& [name, tensor] : saved) {
      if (name.starts_with(kBodyPrefix))
        file.tensors[name.substr(kBodyPrefix.size())] = tensor;
    }
    return file;
  };
  Model model = BuildModel(SmallConfig()).value();
  const TensorFile file = classifier("");
  ASSERT_OK(InitializeFrom(file, 0, model));
  EXPECT_EQ(RelativeError(model.parameters().Save().value().at(
                              "backbone.body.layer4.1.conv2.weight"),
                          file.tensors.at("layer4.1.conv2.weight")),
            0);
  EXPECT_ERROR(InitializeFrom(classifier("resnet { depth: 34 }"), 0, model),
               "no place for layer1.2");
  EXPECT_ERROR(InitializeFrom({}, 0, model), "no tensor conv1.weight");
}

TEST(ModelFile, LoadsVggsLinearLayersAsTimmStoresThem) {
  ModelConfig config = ModelPreset("faster_rcnn_vgg16").value();
  ASSERT_OK(OverrideWithText(
      R"(classes: "cat" vgg16 { width: 1 } box_head { mlp { width: 3 } })",
      config));
  Model model = BuildModel(config).value();
  TensorFile file = {
      .tensors = {{"pre_logits.fc1.weight", RandomTensor({3, 8, 7, 7}, 1)},
                  {"pre_logits.fc1.bias", RandomTensor({3}, 2)},
                  {"pre_logits.fc2.weight", RandomTensor({3, 3, 1, 1}, 3)},
                  {"pre_logits.fc2.bias", RandomTensor({3}, 4)}}};
  for (const Parameter& parameter : model.parameters()) {
    const std::string& name = parameter.spec.name;
    if (name.starts_with(kBodyPrefix))
      file.tensors[name.substr(kBodyPrefix.size())] =
          Tensor::Zeros(parameter.FileShape());
  }
  ASSERT_TRUE(file.tensors.contains("features.28.weight"));
  ASSERT_OK(InitializeFrom(file, 0, model));
  EXPECT_EQ(model.parameters()
                .Save()
                .value()
                .at("roi_heads.box_head.fc6.weight")
                .ToVector<float>(),
            file.tensors.at("pre_logits.fc1.weight").ToVector<float>());
}

TEST(ConfigText, ReplacesListsAndSuggestsNames) {
  ModelConfig config = SmallConfig(
      "\uFEFF# A comment.\rrpn {\r\n anchors { aspect_ratios: [3] } }");
  EXPECT_EQ(config.rpn().anchors().aspect_ratios_size(), 1);
  EXPECT_EQ(config.rpn().anchors().levels_size(), 5);
  EXPECT_ERROR(OverrideWithText("resnet { dept: 18 }", config),
               "Did you mean `resnet { depth }`?");
  config.clear_neck();
  FillDefaults(config);
  EXPECT_TRUE(config.rpn().targets().has_samples());
  EXPECT_FALSE(config.rpn().targets().has_allowed_border());
  EXPECT_FALSE(config.has_fpn());
}

// The lite preset, fitted to one 1000x750 image of equal objects.
ModelConfig Fitted(int objects, double width, double height) {
  roidb::Roidb roidb;
  roidb.add_categories()->set_name("thing");
  roidb::Image& image = *roidb.add_images();
  image.set_width(1000);
  image.set_height(750);
  for (int i = 0; i < objects; ++i) {
    roidb::Object& object = *image.add_objects();
    object.set_label(1);
    *object.mutable_box() = MakeBox(0, 0, width, height);
  }
  ModelConfig config = ModelPreset("faster_rcnn_lite").value();
  MakeRoomForObjects(roidb, config);
  FitToData(roidb, /*vary_scale=*/true, config);
  EXPECT_OK(BuildModel(config));
  return config;
}

TEST(FitToData, FollowsTheObjects) {
  EXPECT_EQ(Fitted(1, 400, 400).preprocess().short_side(), 256);
  EXPECT_EQ(Fitted(1, 50, 50).preprocess().short_side(), 448);
  EXPECT_EQ(Fitted(1, 50, 50).fpn().finest_stride(), 8);
  EXPECT_EQ(Fitted(1, 50, 200).rpn().anchors().aspect_ratios(1), 4);
  EXPECT_EQ(Fitted(0, 0, 0).box_head().detections().max_detections(), 100);
  const ModelConfig crowded = Fitted(2000, 8, 8);
  EXPECT_EQ(crowded.preprocess().short_side(), 800);
  EXPECT_EQ(crowded.fpn().finest_stride(), 4);
  EXPECT_EQ(crowded.rpn().anchors().levels(0).sizes(0), 8);
  EXPECT_GE(crowded.box_head().detections().max_detections(), 2000);
  EXPECT_GE(crowded.rpn().proposals().test_post_nms(), 2000);
}

}  // namespace
}  // namespace frcnn
