#include "frcnn/models/builder.h"

#include <memory>
#include <utility>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/models/box_head.h"
#include "frcnn/models/fpn.h"
#include "frcnn/models/resnet.h"

namespace frcnn {

namespace {

absl::StatusOr<std::unique_ptr<Body>> BuildBody(const ModelConfig& config,
                                                Parameters& parameters) {
  FRCNN_REQUIRE(config.has_resnet(), "a model needs a body, such as resnet {}");
  if (!config.has_fpn())
    return BuildResNet(config.resnet(), /*finest_stride=*/32, parameters);
  FRCNN_ASSIGN_OR_RETURN(
      std::unique_ptr<Body> body,
      BuildResNet(config.resnet(), config.fpn().finest_stride(), parameters));
  return BuildFpn(config.fpn(), std::move(body), parameters);
}

}  // namespace

absl::StatusOr<Model> BuildModel(const ModelConfig& config) {
  Parameters parameters;
  FRCNN_ASSIGN_OR_RETURN(std::unique_ptr<Body> body,
                         BuildBody(config, parameters));
  FRCNN_ASSIGN_OR_RETURN(Rpn rpn,
                         Rpn::Build(config.rpn(), body->levels(), parameters));
  std::vector<std::unique_ptr<Head>> heads;
  FRCNN_ASSIGN_OR_RETURN(heads.emplace_back(),
                         BuildBoxHead(config.box_head(), body->levels(),
                                      config.classes_size(), parameters));
  return Model(config, std::move(parameters), std::move(body), std::move(rpn),
               std::move(heads));
}

}  // namespace frcnn
