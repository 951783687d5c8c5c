#include "frcnn/models/model_file.h"

#include <algorithm>
#include <set>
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

absl::StatusOr<Model> FromFile(
    const TensorFile& file,
    const std::function<void(ModelConfig&)>& adjust = nullptr) {
  FRCNN_ASSIGN_OR_RETURN(ModelConfig config, ConfigOf(file));
  if (adjust) adjust(config);
  FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config));
  FRCNN_RETURN_IF_ERROR(model.parameters().Load(file.tensors));
  return model;
}

// Up to the dot after the first name that follows any kBodyPrefix: "layer2.".
std::string_view StageOf(std::string_view name) {
  return name.substr(
      0,
      name.find('.', name.starts_with(kBodyPrefix) ? kBodyPrefix.size() : 0) +
          1);
}

absl::Status LoadPretrained(TensorMap unused, Parameters& parameters) {
  std::set<std::string, std::less<>> stages;
  for (Parameter& parameter : parameters) {
    std::vector<std::string> names = parameter.spec.pretrained_names;
    if (names.empty()) continue;
    // A torchvision detector serves as a classifier does.
    names.push_back(parameter.spec.name);
    const auto found = std::ranges::find_if(
        names, [&](const std::string& name) { return unused.contains(name); });
    const std::string& name = found == names.end() ? names[0] : *found;
    FRCNN_ASSIGN_OR_RETURN(parameter.value,
                           parameter.FromFileLayout(unused, name));
    unused.erase(name);
    if (parameter.spec.name.starts_with(kBodyPrefix))
      stages.emplace(StageOf(name));
  }
  // A deeper network has all the tensors of a shallower one, and more in its
  // stages.
  for (const auto& [name, tensor] : unused) {
    FRCNN_REQUIRE(!stages.contains(StageOf(name)),
                  "the model's body has no place for ", name);
  }
  return absl::OkStatus();
}

// Whether `model` has the body, RPN or heads that `parameter` belongs to.
bool HasPart(const Model& model, const Parameter& parameter) {
  return std::ranges::any_of(model.parameters(), [&](const Parameter& own) {
    const std::string& name = parameter.spec.name;
    return own.spec.name.starts_with(name.substr(0, name.find('.') + 1));
  });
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
    if (match.empty() && !HasPart(source, parameter)) continue;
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
  for (const auto& [name, parameter] : unused) {
    FRCNN_REQUIRE(!HasPart(model, *parameter), "the model has no place for ",
                  name);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SaveModel(const std::filesystem::path& path, const Model& model) {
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
      "these are bare weights, not a model that `train` wrote");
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
  FRCNN_ASSIGN_OR_RETURN(const TensorFile file, ReadSafetensors(path));
  absl::StatusOr<Model> model = FromFile(file, adjust);
  if (!model.ok()) return WithContext(model.status(), path.string());
  return model;
}

absl::Status InitializeFrom(const TensorFile& file, uint64_t seed,
                            Model& model) {
  if (IsModelFile(file)) {
    FRCNN_ASSIGN_OR_RETURN(const Model source, FromFile(file));
    return Transfer(source, seed, model);
  }
  FRCNN_RETURN_IF_ERROR(LoadPretrained(file.tensors, model.parameters()));
  model.parameters().Initialize(seed);
  return absl::OkStatus();
}

}  // namespace frcnn
