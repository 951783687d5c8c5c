// Starting from another model's weights.

#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "frcnn/base/testing.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/heads_testing.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/torchvision.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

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

}  // namespace

}  // namespace frcnn
