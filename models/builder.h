#ifndef FRCNN_MODELS_BUILDER_H_
#define FRCNN_MODELS_BUILDER_H_

#include "absl/status/statusor.h"
#include "frcnn/models/model.h"
#include "frcnn/models/model.pb.h"

namespace frcnn {

// The model that `config` describes, with its parameters declared but not yet
// loaded or initialised. An error names the setting that is wrong.
absl::StatusOr<Model> BuildModel(const ModelConfig& config);

}  // namespace frcnn

#endif  // FRCNN_MODELS_BUILDER_H_
