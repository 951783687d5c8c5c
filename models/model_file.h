// A model as one safetensors file. Tensors have torchvision's names and
// layouts. The metadata has "format" ("frcnn"), "format_version", and "config":
// the whole ModelConfig as text, with the classes and the preprocessing.

#ifndef FRCNN_MODELS_MODEL_FILE_H_
#define FRCNN_MODELS_MODEL_FILE_H_

#include <filesystem>
#include <functional>

#include "absl/status/statusor.h"
#include "frcnn/models/model.h"
#include "frcnn/tensor/safetensors.h"

namespace frcnn {

absl::StatusOr<TensorFile> ToFile(const Model& model);
absl::Status SaveModel(const std::filesystem::path& path, const Model& model);

// Whether `file` is one of ours, as opposed to bare weights.
bool IsModelFile(const TensorFile& file);

absl::StatusOr<ModelConfig> ConfigOf(const TensorFile& file);

// Reads a model file or a checkpoint. `adjust` may change the settings that
// no tensor depends on, such as sizes and thresholds.
absl::StatusOr<Model> LoadModel(
    const std::filesystem::path& path,
    const std::function<void(ModelConfig&)>& adjust = nullptr);

// Starts `model` from a model file or else a pretrained classifier, as
// transfer.h describes.
absl::Status InitializeFrom(const TensorFile& file, uint64_t seed,
                            Model& model);

}  // namespace frcnn

#endif  // FRCNN_MODELS_MODEL_FILE_H_
