#include <optional>
#include <string>
#include <vector>

#include "absl/flags/flag.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/presets.h"
#include "frcnn/models/torchvision.h"
#include "frcnn/trainer/command.h"
#include "frcnn/trainer/train.pb.h"

ABSL_FLAG(std::string, preset, "",
          "faster_rcnn_r50_fpn, mask_rcnn_r50_fpn, keypoint_rcnn_r50_fpn, ...");
ABSL_FLAG(std::string, weights, "", "the state dict, as safetensors");
ABSL_FLAG(std::string, out, "", "the model file to write");
ABSL_FLAG(std::vector<std::string>, classes, {},
          "names of classes 1, 2, ..., with commas (default: their numbers)");
ABSL_FLAG(std::optional<int>, size, std::nullopt,
          "the short side, torchvision's min_size (default: 800)");
ABSL_FLAG(std::string, set, "",
          "settings, as for train: 'model { resnet { norm_epsilon: 0 } }' "
          "suits torchvision's COCO weights");

namespace frcnn {
namespace {

constexpr std::string_view kUsage =
    R"(Makes a model file of a torchvision Faster, Mask or Keypoint R-CNN.

  convert --preset=NAME --weights=FILE --out=FILE

Save the weights with safetensors.torch.save_file(model.state_dict(), FILE).)";

absl::StatusOr<ModelConfig> ConfigFromFlags() {
  TrainConfig settings;
  ModelConfig& config = *settings.mutable_model();
  FRCNN_ASSIGN_OR_RETURN(config, ModelPreset(absl::GetFlag(FLAGS_preset)));
  FRCNN_RETURN_IF_ERROR(WithContext(
      OverrideWithText(absl::GetFlag(FLAGS_set), settings), "--set"));
  const std::vector<std::string> classes = absl::GetFlag(FLAGS_classes);
  if (!classes.empty()) config.clear_classes();
  for (const std::string& name : classes)
    config.add_classes(std::string(TrimName(name)));
  if (const std::optional<int> size = absl::GetFlag(FLAGS_size)) {
    config.mutable_preprocess()->set_short_side(*size);
    config.mutable_preprocess()->clear_train_short_sides();
  }
  return config;
}

absl::Status Run(std::span<const std::string> /*arguments*/,
                 ProgressLine& progress) {
  const std::string preset = absl::GetFlag(FLAGS_preset);
  const std::string weights = absl::GetFlag(FLAGS_weights);
  const std::string out = absl::GetFlag(FLAGS_out);
  FRCNN_REQUIRE(!preset.empty() && !weights.empty() && !out.empty(),
                "give --preset, --weights and --out; see --help");
  FRCNN_RETURN_IF_ERROR(RequireNotAnInput(out, {{weights}}));
  FRCNN_ASSIGN_OR_RETURN(const ModelConfig config, ConfigFromFlags());
  FRCNN_ASSIGN_OR_RETURN(const TensorFile file, ReadSafetensors(weights));
  const absl::StatusOr<Model> model = FromTorchvision(config, file.tensors);
  FRCNN_RETURN_IF_ERROR(WithContext(
      model.status(), absl::StrCat(weights, " does not fit ", preset)));
  FRCNN_RETURN_IF_ERROR(SaveModel(out, *model));
  progress.Print(absl::StrCat("Wrote ", out, ", with ",
                              model->config().classes_size(), " classes."));
  return absl::OkStatus();
}

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  return frcnn::RunCommand(argc, argv, {.usage = frcnn::kUsage}, frcnn::Run);
}
