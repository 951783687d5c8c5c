#include "frcnn/models/model_file.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/config_text.h"

namespace frcnn {

namespace {

constexpr int kFormatVersion = 1;

std::string_view Metadata(const TensorFile& file, std::string_view key) {
  const auto found = file.metadata.find(key);
  return found == file.metadata.end() ? std::string_view() : found->second;
}

absl::StatusOr<Model> FromFile(const TensorFile& file,
                               const ModelConfig& overrides = {}) {
  FRCNN_ASSIGN_OR_RETURN(ModelConfig config, ConfigOf(file));
  Override(overrides, config);
  FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config));
  FRCNN_RETURN_IF_ERROR(model.parameters().Load(file.tensors));
  return model;
}

absl::Status LoadBody(const TensorMap& tensors, Parameters& parameters) {
  // A classifier's names have no prefix; those of a torchvision detector do.
  const auto next = tensors.lower_bound(kBodyPrefix);
  const bool prefixed =
      next != tensors.end() && next->first.starts_with(kBodyPrefix);
  TensorMap unused = tensors;
  for (Parameter& parameter : parameters) {
    std::string_view name = parameter.spec.name;
    if (!name.starts_with(kBodyPrefix)) continue;
    if (!prefixed) name.remove_prefix(kBodyPrefix.size());
    FRCNN_ASSIGN_OR_RETURN(parameter.value,
                           parameter.FromFileLayout(tensors, name));
    unused.erase(std::string(name));
  }
  // A deeper network has all the tensors of a shallower one, and more in its
  // stages.
  for (const auto& [name, tensor] : unused) {
    const std::string stage =
        name.substr(0, name.find('.', prefixed ? kBodyPrefix.size() : 0) + 1);
    const std::string ours =
        prefixed ? stage : absl::StrCat(kBodyPrefix, stage);
    FRCNN_REQUIRE(
        stage.empty() || !ours.starts_with(kBodyPrefix) ||
            std::ranges::none_of(parameters,
                                 [&](const Parameter& p) {
                                   return p.spec.name.starts_with(ours);
                                 }),
        "the model's body has no place for ", name);
  }
  return absl::OkStatus();
}

absl::Status Transfer(const Model& source, uint64_t seed, Model& model) {
  std::map<std::string_view, const Parameter*> unused;
  for (const Parameter& parameter : source.parameters())
    unused[parameter.spec.name] = &parameter;
  const auto names = [](const Model& m) {
    return std::vector<std::string>(m.config().classes().begin(),
                                    m.config().classes().end());
  };
  const std::vector<int> source_labels =
      MatchClasses(names(model), names(source));

  model.parameters().Initialize(seed);
  for (Parameter& parameter : model.parameters()) {
    const auto match = unused.extract(parameter.spec.name);
    FRCNN_REQUIRE(!match.empty(), "there is no tensor ", parameter.spec.name);
    const Tensor& from = match.mapped()->value;
    const int64_t rows = parameter.spec.rows_per_class;
    Shape shape = parameter.spec.shape;
    if (rows > 0) shape[0] = kAnyLength;
    FRCNN_RETURN_IF_ERROR(RequireShape(from, parameter.spec.name, shape));
    if (rows == 0) {
      parameter.value = from;
      continue;
    }
    for (int64_t label = 0; label < std::ssize(source_labels); ++label) {
      const int64_t known = source_labels[label];
      if (label > 0 && known == 0) continue;
      std::ranges::copy(
          from.Slice(known * rows, (known + 1) * rows).values<float>(),
          parameter.value.Slice(label * rows, (label + 1) * rows)
              .data<float>());
    }
  }
  FRCNN_REQUIRE(unused.empty(), "the model has no place for ",
                unused.begin()->first);
  return absl::OkStatus();
}

}  // namespace

TensorFile ToFile(const Model& model) {
  ModelConfig config = model.config();
  FillDefaults(config);
  return {.tensors = model.parameters().Save(),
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
      "these are bare weights, not a model that `train` wrote");
  FRCNN_REQUIRE(version <= kFormatVersion, "the file has format version ",
                version, ", and needs a newer frcnn");
  ModelConfig config;
  FRCNN_RETURN_IF_ERROR(WithContext(ParseText(Metadata(file, "config"), config),
                                    "its configuration"));
  return config;
}

absl::StatusOr<Model> LoadModel(const std::filesystem::path& path,
                                const ModelConfig& overrides) {
  FRCNN_ASSIGN_OR_RETURN(const TensorFile file, ReadSafetensors(path));
  absl::StatusOr<Model> model = FromFile(file, overrides);
  if (!model.ok()) return WithContext(model.status(), path.string());
  return model;
}

absl::Status InitializeFrom(const TensorFile& file, uint64_t seed,
                            Model& model) {
  if (IsModelFile(file)) {
    FRCNN_ASSIGN_OR_RETURN(const Model source, FromFile(file));
    return Transfer(source, seed, model);
  }
  FRCNN_RETURN_IF_ERROR(LoadBody(file.tensors, model.parameters()));
  model.parameters().Initialize(seed);
  return absl::OkStatus();
}

}  // namespace frcnn
