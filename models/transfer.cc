#include "frcnn/models/transfer.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/models/inflate.h"
#include "frcnn/models/labels.h"

namespace frcnn {
namespace {

// Up to the dot after the first name that follows any kBodyPrefix: "layer2.".
std::string_view StageOf(std::string_view name) {
  return name.substr(
      0,
      name.find('.', name.starts_with(kBodyPrefix) ? kBodyPrefix.size() : 0) +
          1);
}

// "backbone", "rpn", "roi_heads.mask" and so on.
std::string_view PartOf(std::string_view name) {
  constexpr std::string_view kHeads = "roi_heads.";
  return name.substr(0, name.starts_with(kHeads) ? name.find('_', kHeads.size())
                                                 : name.find('.'));
}

std::set<std::string_view> PartsOf(const Model& model) {
  std::set<std::string_view> parts;
  for (const Parameter& parameter : model.parameters())
    parts.insert(PartOf(parameter.spec.name));
  return parts;
}

// The shape that `spec` has in a model for images.
Shape ImageShape(const ParameterSpec& spec) {
  Shape shape = spec.shape;
  if (shape.size() == 5) shape.erase(shape.begin() + 1);
  if (shape.size() == 4) shape.back() /= spec.folded.frames;
  if (spec.folded.group > 0) shape[0] /= spec.folded.frames;
  return shape;
}

// `from` inflated, if it has that shape and `spec` another.
Tensor ForClips(const Tensor& from, const ParameterSpec& spec,
                const Model& model, uint64_t seed) {
  if (from.shape() == spec.shape || from.shape() != ImageShape(spec))
    return from;
  if (spec.shape.size() == 5)
    return Inflate(from, spec.shape[1], model.config().clip().inflation(),
                   WeightKey(seed, spec.name));
  return spec.folded.group > 0
             ? RepeatForFrames(from, spec.folded.frames, spec.folded.group)
             : AverageOverFrames(from, spec.folded.frames);
}

// Copies part i of an axis of `to` from part `sources[i]` of `from`, unless
// that is negative. A part is `length` floats in a row.
void CopyParts(const Tensor& from, int64_t from_parts,
               const std::vector<int>& sources, int64_t length,
               const Tensor& to) {
  const int64_t parts = std::ssize(sources);
  for (int64_t i = 0; i < to.size() / length; ++i) {
    if (sources[i % parts] < 0) continue;
    std::copy_n(from.data<float>() +
                    (i / parts * from_parts + sources[i % parts]) * length,
                length, to.data<float>() + i * length);
  }
}

// For each of the model's labels, the source's, or -1.
std::vector<int> MatchLabels(const ModelConfig& config,
                             const ModelConfig& source) {
  using Names = std::vector<std::string>;
  std::vector<int> labels =
      MatchClasses(Names(config.classes().begin(), config.classes().end()),
                   Names(source.classes().begin(), source.classes().end()));
  std::replace(labels.begin() + 1, labels.end(), 0, -1);
  return labels;
}

std::vector<int> MatchHeatmaps(const ModelConfig& config,
                               const ModelConfig& source) {
  const KeypointLayout both =
      KeypointLayout::Of(std::vector{LayoutOf(source.keypoint_head()).names,
                                     LayoutOf(config.keypoint_head()).names});
  std::vector<int> maps = both.maps[1];
  std::ranges::replace_if(
      maps, [&](int map) { return map >= std::ssize(both.maps[0]); }, -1);
  return maps;
}

}  // namespace

absl::Status StartFromClassifier(TensorMap tensors, uint64_t seed,
                                 Model& model) {
  std::set<std::string, std::less<>> stages;
  for (Parameter& parameter : model.parameters()) {
    std::vector<std::string> names = parameter.spec.pretrained_names;
    if (names.empty()) continue;
    // A torchvision detector serves as a classifier does.
    names.push_back(parameter.spec.name);
    const auto found = std::ranges::find_if(
        names, [&](const std::string& name) { return tensors.contains(name); });
    const std::string& name = found == names.end() ? names[0] : *found;
    ParameterSpec stored = parameter.spec;
    if (found == names.end() || tensors.at(name).rank() < 5)
      stored.shape = ImageShape(stored);
    FRCNN_ASSIGN_OR_RETURN(const Tensor value,
                           Parameter(stored).FromFileLayout(tensors, name));
    parameter.value = ForClips(value, parameter.spec, model, seed);
    tensors.erase(name);
    if (parameter.spec.name.starts_with(kBodyPrefix))
      stages.emplace(StageOf(name));
  }
  // A deeper network has all the tensors of a shallower one, and more in its
  // stages.
  for (const auto& [name, tensor] : tensors) {
    FRCNN_REQUIRE(!stages.contains(StageOf(name)),
                  "the model's body has no place for ", name);
  }
  model.parameters().Initialize(seed);
  return absl::OkStatus();
}

absl::Status StartFromModel(const Model& source, uint64_t seed, Model& model) {
  std::map<std::string_view, const Parameter*> unused;
  for (const Parameter& parameter : source.parameters())
    unused[parameter.spec.name] = &parameter;
  const std::vector<int> labels = MatchLabels(model.config(), source.config());
  const std::vector<int> heatmaps =
      MatchHeatmaps(model.config(), source.config());
  const std::set<std::string_view> source_parts = PartsOf(source);

  model.parameters().Initialize(seed);
  for (Parameter& parameter : model.parameters()) {
    const ParameterSpec& spec = parameter.spec;
    const auto match = unused.extract(spec.name);
    if (match.empty() && !source_parts.contains(PartOf(spec.name))) continue;
    FRCNN_REQUIRE(!match.empty(), "there is no tensor ", spec.name);
    const Tensor from = ForClips(match.mapped()->value, spec, model, seed);
    Shape shape = spec.shape;
    if (spec.rows_per_class > 0) shape.front() = kAnyLength;
    if (spec.per_keypoint) shape.back() = kAnyLength;
    FRCNN_RETURN_IF_ERROR(RequireShape(from, spec.name, shape));
    if (spec.rows_per_class > 0) {
      CopyParts(from, from.dim(0) / spec.rows_per_class, labels,
                parameter.value.size() / std::ssize(labels), parameter.value);
    } else if (spec.per_keypoint) {
      CopyParts(from, from.dim(-1), heatmaps, 1, parameter.value);
    } else {
      parameter.value = from;
    }
  }
  const std::set<std::string_view> parts = PartsOf(model);
  for (const auto& [name, parameter] : unused) {
    FRCNN_REQUIRE(!parts.contains(PartOf(name)), "the model has no place for ",
                  name);
  }
  return absl::OkStatus();
}

}  // namespace frcnn
