#ifndef FRCNN_MODELS_MLP_H_
#define FRCNN_MODELS_MLP_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/parameters.h"
#include "frcnn/models/trunk.h"

namespace frcnn {

// The layers fc6 and fc7, on regions of `region_shape`, [P, P, C].
absl::StatusOr<std::unique_ptr<Trunk>> BuildMlp(const MlpConfig& config,
                                                const Shape& region_shape,
                                                Parameters& parameters);

}  // namespace frcnn

#endif  // FRCNN_MODELS_MLP_H_
