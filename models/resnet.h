#ifndef FRCNN_MODELS_RESNET_H_
#define FRCNN_MODELS_RESNET_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/models/body.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/parameters.h"
#include "frcnn/models/trunk.h"

namespace frcnn {

struct ResNetOptions {
  // The levels are the stages from this stride on, or else the last.
  std::optional<int> finest_stride;
  // For clips: the stages whose 3x3 kernels also span `taps` frames.
  std::vector<int> temporal_stages;
  int taps = 1;
};

// A ResNet with frozen batch norm, whose bottlenecks stride in their 3x3 layer.
absl::StatusOr<std::unique_ptr<Body>> BuildResNet(const ResNetConfig& config,
                                                  const ResNetOptions& options,
                                                  Parameters& parameters);

// The fifth stage of `body`, which ends at its fourth, as a box head's trunk.
absl::StatusOr<std::unique_ptr<Trunk>> BuildRes5(const Res5Config& config,
                                                 const ResNetConfig& body,
                                                 Parameters& parameters);

}  // namespace frcnn

#endif  // FRCNN_MODELS_RESNET_H_
