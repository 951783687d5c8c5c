#ifndef FRCNN_MODELS_PRESETS_H_
#define FRCNN_MODELS_PRESETS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "frcnn/models/model.pb.h"

namespace frcnn {

// A named architecture, without classes. An error lists the names.
//
// docs/configuration.md describes them. The lite and tiny ones leave the image
// size, pyramid and anchors unset, for FitToData.
absl::StatusOr<ModelConfig> ModelPreset(std::string_view name);

}  // namespace frcnn

#endif  // FRCNN_MODELS_PRESETS_H_
