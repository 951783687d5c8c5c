#include "frcnn/models/model_file.h"

#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/transfer.h"

namespace frcnn {

namespace {

constexpr int kFormatVersion = 1;

std::string_view Metadata(const TensorFile& file, std::string_view key) {
  const auto found = file.metadata.find(key);
  return found == file.metadata.end() ? std::string_view() : found->second;
}

absl::StatusOr<Model> FromFile(
    const TensorFile& file,
    const std::function<void(ModelConfig&)>& adjust = nullptr) {
  FRCNN_ASSIGN_OR_RETURN(ModelConfig config, ConfigOf(file));
  if (adjust) adjust(config);
  FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config));
  FRCNN_RETURN_IF_ERROR(model.parameters().Load(file.tensors));
  return model;
}

}  // namespace

absl::Status SaveModel(const std::filesystem::path& path, const Model& model) {
  const ProfiledPart profiled("writing models");
  FRCNN_ASSIGN_OR_RETURN(const TensorFile file, ToFile(model));
  return WriteSafetensors(path, file);
}

absl::StatusOr<TensorFile> ToFile(const Model& model) {
  FRCNN_ASSIGN_OR_RETURN(TensorMap tensors, model.parameters().Save());
  ModelConfig config = model.config();
  FillDefaults(config);
  return TensorFile{
      .tensors = std::move(tensors),
      .metadata = {{"format", "frcnn"},
                   {"format_version", absl::StrCat(kFormatVersion)},
                   {"config", ToText(config)}}};
}

bool IsModelFile(const TensorFile& file) {
  return Metadata(file, "format") == "frcnn";
}

absl::StatusOr<ModelConfig> ConfigOf(const TensorFile& file) {
  int version = 0;
  FRCNN_REQUIRE(
      IsModelFile(file) &&
          absl::SimpleAtoi(Metadata(file, "format_version"), &version),
      "these are bare weights, not a model that `train` or `convert` wrote");
  FRCNN_REQUIRE(version <= kFormatVersion, "the file has format version ",
                version, ", and needs a newer frcnn");
  ModelConfig config;
  FRCNN_RETURN_IF_ERROR(WithContext(ParseText(Metadata(file, "config"), config),
                                    "its configuration"));
  return config;
}

absl::StatusOr<Model> LoadModel(
    const std::filesystem::path& path,
    const std::function<void(ModelConfig&)>& adjust) {
  const ProfiledPart profiled("reading weights");
  FRCNN_ASSIGN_OR_RETURN(const TensorFile file, ReadSafetensors(path));
  absl::StatusOr<Model> model = FromFile(file, adjust);
  if (!model.ok()) return WithContext(model.status(), path.string());
  return model;
}

absl::Status InitializeFrom(const TensorFile& file, uint64_t seed,
                            Model& model) {
  if (IsModelFile(file)) {
    FRCNN_ASSIGN_OR_RETURN(const Model source, FromFile(file));
    return StartFromModel(source, seed, model);
  }
  return StartFromClassifier(file.tensors, seed, model);
}

}  // namespace frcnn
