#include "frcnn/models/torchvision.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "frcnn/base/status.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"

namespace frcnn {
namespace {

constexpr std::string_view kCocoPerson = R"(
  names: ["nose", "left_eye", "right_eye", "left_ear", "right_ear",
          "left_shoulder", "right_shoulder", "left_elbow", "right_elbow",
          "left_wrist", "right_wrist", "left_hip", "right_hip", "left_knee",
          "right_knee", "left_ankle", "right_ankle"]
  limbs: [15, 13, 13, 11, 16, 14, 14, 12, 11, 12, 5, 11, 6, 12, 5, 6, 5, 7,
          6, 8, 7, 9, 8, 10, 1, 2, 0, 1, 0, 2, 1, 3, 2, 4, 3, 5, 4, 6]
)";

// The spellings before torchvision 0.13, and since.
std::vector<std::pair<std::string, std::string>> Renamings() {
  std::vector<std::pair<std::string, std::string>> renamings;
  const auto add = [&](const std::string& older, const std::string& newer) {
    for (const char* suffix : {".weight", ".bias"})
      renamings.emplace_back(older + suffix, newer + suffix);
  };
  add("rpn.head.conv", "rpn.head.conv.0.0");
  for (int i = 0; i < 8; ++i) {
    for (const char* blocks : {"inner_blocks.", "layer_blocks."})
      add(absl::StrCat(blocks, i), absl::StrCat(blocks, i, ".0"));
    add(absl::StrCat("mask_head.mask_fcn", i + 1),
        absl::StrCat("mask_head.", i, ".0"));
  }
  return renamings;
}

TensorMap Renamed(const TensorMap& state_dict) {
  std::string_view prefix;
  for (const auto& [name, tensor] : state_dict) {
    if (const size_t at = name.find(kBodyPrefix); at != std::string::npos)
      prefix = std::string_view(name).substr(0, at);
  }
  const auto renamings = Renamings();
  TensorMap tensors;
  for (const auto& [name, tensor] : state_dict) {
    if (!name.ends_with(".num_batches_tracked"))
      tensors[absl::StrReplaceAll(absl::StripPrefix(name, prefix), renamings)] =
          tensor;
  }
  return tensors;
}

absl::StatusOr<int64_t> CountOutputs(const TensorMap& tensors,
                                     const std::string& layer) {
  const auto bias = tensors.find(layer + ".bias");
  FRCNN_REQUIRE(bias != tensors.end(), "there is no tensor ", layer, ".bias");
  FRCNN_REQUIRE(bias->second.size() <= 1000000, layer, " has too many outputs");
  return bias->second.size();
}

absl::Status NameClasses(const TensorMap& tensors, ModelConfig& config) {
  FRCNN_ASSIGN_OR_RETURN(
      const int64_t labels,
      CountOutputs(tensors, "roi_heads.box_predictor.cls_score"));
  auto& classes = *config.mutable_classes();
  if (classes.empty()) {
    for (int64_t label = 1; label < labels; ++label)
      classes.Add(absl::StrCat(label));
  }
  if (!classes.empty() && classes[0] == "__background__")
    classes.erase(classes.begin());
  FRCNN_REQUIRE(classes.size() == labels - 1, "it has ", labels - 1,
                " classes besides the background, but ", classes.size(),
                " are named");
  return absl::OkStatus();
}

absl::Status NameKeypoints(const TensorMap& tensors, ModelConfig& config) {
  FRCNN_ASSIGN_OR_RETURN(
      const int64_t count,
      CountOutputs(tensors, "roi_heads.keypoint_predictor.kps_score_lowres"));
  KeypointHeadConfig& head = *config.mutable_keypoint_head();
  if (head.skeletons().empty()) {
    Skeleton& skeleton = *head.add_skeletons();
    FRCNN_RETURN_IF_ERROR(ParseText(kCocoPerson, skeleton));
    if (skeleton.names_size() != count) skeleton.Clear();
    while (skeleton.names_size() < count)
      skeleton.add_names(absl::StrCat(skeleton.names_size() + 1));
  }
  // torchvision's classes all have the same keypoints.
  while (head.skeletons_size() < config.classes_size())
    *head.add_skeletons() = head.skeletons(0);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Model> FromTorchvision(ModelConfig config,
                                      const TensorMap& state_dict) {
  TensorMap tensors = Renamed(state_dict);
  FRCNN_RETURN_IF_ERROR(NameClasses(tensors, config));
  if (config.has_keypoint_head())
    FRCNN_RETURN_IF_ERROR(NameKeypoints(tensors, config));
  FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config));
  FRCNN_RETURN_IF_ERROR(model.parameters().Load(tensors));
  for (const Parameter& parameter : model.parameters())
    tensors.erase(parameter.spec.name);
  FRCNN_REQUIRE(tensors.empty(), "the model has no place for ",
                tensors.begin()->first);
  return model;
}

}  // namespace frcnn
