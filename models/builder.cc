#include "frcnn/models/builder.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/models/box_head.h"
#include "frcnn/models/fpn.h"
#include "frcnn/models/mlp.h"
#include "frcnn/models/resnet.h"
#include "frcnn/models/vgg.h"

namespace frcnn {

namespace {

absl::StatusOr<std::unique_ptr<Body>> BuildBody(const ModelConfig& config,
                                                Parameters& parameters) {
  FRCNN_REQUIRE(config.body_case() != ModelConfig::BODY_NOT_SET,
                "a model needs a body, such as resnet {}");
  FRCNN_REQUIRE(config.has_resnet() || !config.has_fpn(),
                "fpn needs the body resnet; with another, use no_neck {}");
  if (config.has_vgg16()) return BuildVgg16(config.vgg16(), parameters);
  if (config.has_vgg_cnn_m())
    return BuildVggCnnM(config.vgg_cnn_m(), parameters);
  if (!config.has_fpn())
    return BuildResNet(config.resnet(), std::nullopt, parameters);
  FRCNN_ASSIGN_OR_RETURN(
      std::unique_ptr<Body> body,
      BuildResNet(config.resnet(), config.fpn().finest_stride(), parameters));
  return BuildFpn(config.fpn(), std::move(body), parameters);
}

absl::StatusOr<std::unique_ptr<Head>> BuildHead(
    const ModelConfig& config, const std::vector<Level>& levels,
    Parameters& parameters) {
  const BoxHeadConfig& head = config.box_head();
  FRCNN_REQUIRE(head.pooler_case() != BoxHeadConfig::POOLER_NOT_SET,
                "box_head needs a pooler, such as roi_align {}");
  FRCNN_REQUIRE(head.trunk_case() != BoxHeadConfig::TRUNK_NOT_SET,
                "box_head needs a trunk, such as mlp {}");
  FRCNN_REQUIRE(!head.has_res5() ||
                    (config.resnet().last_stage() == 4 && !config.has_fpn()),
                "res5 needs resnet { last_stage: 4 } and no_neck {}");
  FRCNN_ASSIGN_OR_RETURN(Pooler pooler,
                         head.has_roi_pool()
                             ? Pooler::Build(head.roi_pool(), levels)
                             : Pooler::Build(head.roi_align(), levels));
  FRCNN_ASSIGN_OR_RETURN(
      std::unique_ptr<Trunk> trunk,
      head.has_res5() ? BuildRes5(head.res5(), config.resnet(), parameters)
                      : BuildMlp(head.mlp(), pooler.shape(), parameters));
  return BuildBoxHead(head, std::move(pooler), std::move(trunk),
                      config.classes_size(), parameters);
}

}  // namespace

absl::StatusOr<Model> BuildModel(const ModelConfig& config) {
  Parameters parameters;
  FRCNN_ASSIGN_OR_RETURN(std::unique_ptr<Body> body,
                         BuildBody(config, parameters));
  if (config.freeze_body()) {
    for (Parameter& parameter : parameters) parameter.spec.trained = false;
  }
  FRCNN_REQUIRE(config.has_rpn() || config.has_box_head(),
                "a model needs an rpn, a box_head or both");
  std::optional<Rpn> rpn;
  if (config.has_rpn()) {
    FRCNN_ASSIGN_OR_RETURN(
        rpn, Rpn::Build(config.rpn(), body->levels(), parameters));
  }
  std::vector<std::unique_ptr<Head>> heads;
  if (config.has_box_head()) {
    FRCNN_ASSIGN_OR_RETURN(heads.emplace_back(),
                           BuildHead(config, body->levels(), parameters));
  }
  return Model(config, std::move(parameters), std::move(body), std::move(rpn),
               std::move(heads));
}

}  // namespace frcnn
