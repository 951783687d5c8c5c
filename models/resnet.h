#ifndef FRCNN_MODELS_RESNET_H_
#define FRCNN_MODELS_RESNET_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/models/body.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/parameters.h"

namespace frcnn {

// A ResNet with frozen batch norm, whose bottlenecks stride in their 3x3 layer.
// Its levels are its stages from the stride `finest_stride`, 4 to 32, on.
absl::StatusOr<std::unique_ptr<Body>> BuildResNet(const ResNetConfig& config,
                                                  int finest_stride,
                                                  Parameters& parameters);

}  // namespace frcnn

#endif  // FRCNN_MODELS_RESNET_H_
