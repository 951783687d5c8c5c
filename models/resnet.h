#ifndef FRCNN_MODELS_RESNET_H_
#define FRCNN_MODELS_RESNET_H_

#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "frcnn/models/body.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/parameters.h"
#include "frcnn/models/trunk.h"

namespace frcnn {

// A ResNet with frozen batch norm, whose bottlenecks stride in their 3x3 layer.
// Its levels are its stages from the stride `finest_stride` on, or else its
// last.
absl::StatusOr<std::unique_ptr<Body>> BuildResNet(
    const ResNetConfig& config, std::optional<int> finest_stride,
    Parameters& parameters);

// The fifth stage of `body`, which ends at its fourth, as a box head's trunk.
absl::StatusOr<std::unique_ptr<Trunk>> BuildRes5(const Res5Config& config,
                                                 const ResNetConfig& body,
                                                 Parameters& parameters);

}  // namespace frcnn

#endif  // FRCNN_MODELS_RESNET_H_
