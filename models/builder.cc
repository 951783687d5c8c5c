#include "frcnn/models/builder.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/models/box_head.h"
#include "frcnn/models/fpn.h"
#include "frcnn/models/keypoint_head.h"
#include "frcnn/models/labels.h"
#include "frcnn/models/link.h"
#include "frcnn/models/mask_head.h"
#include "frcnn/models/mlp.h"
#include "frcnn/models/resnet.h"
#include "frcnn/models/vgg.h"
#include "frcnn/sampling/preprocessor.h"

namespace frcnn {
namespace {

// The settings that size a pass, and that no tensor of a file could refute.
absl::Status CheckLimits(const ModelConfig& config) {
  FRCNN_RETURN_IF_ERROR(Preprocessor::Create(config.preprocess()).status());
  const struct {
    const char* name;
    int value;
    int most;
  } counts[] = {
      {"rpn.targets.samples", config.rpn().targets().samples(), 100000},
      {"roi_sampling.samples", config.roi_sampling().samples(), 100000},
      {"box_head.detections.max_detections",
       config.box_head().detections().max_detections(), 1000000}};
  for (const auto& [name, value, most] : counts) {
    FRCNN_REQUIRE(value >= 1 && value <= most, name, " must be from 1 to ",
                  most, ", not ", value);
  }
  const double share = config.roi_sampling().foreground_fraction();
  FRCNN_REQUIRE(share >= 0 && share <= 1,
                "roi_sampling.foreground_fraction must be from 0 to 1");
  for (const int taps :
       {config.clip().body_taps(), config.clip().head_taps()}) {
    FRCNN_REQUIRE(taps >= 1 && taps <= 9 && taps % 2 == 1,
                  "clip.body_taps and clip.head_taps must be odd, from 1 to 9");
  }
  return absl::OkStatus();
}

absl::Status CheckCombination(const ModelConfig& config) {
  FRCNN_REQUIRE(config.body_case() != ModelConfig::BODY_NOT_SET,
                "a model needs a body, such as resnet {}");
  FRCNN_REQUIRE(config.has_resnet() || !config.has_fpn(),
                "fpn needs the body resnet; with another, use no_neck {}");
  FRCNN_REQUIRE(config.has_resnet() || config.preprocess().frames() == 1,
                "clips of several frames need the body resnet");
  FRCNN_REQUIRE(config.has_rpn() || config.has_box_head(),
                "a model needs an rpn, a box_head or both");
  FRCNN_REQUIRE(config.has_box_head() || !config.has_mask_head(),
                "mask_head needs a box_head");
  FRCNN_REQUIRE(config.has_box_head() || !config.has_keypoint_head(),
                "keypoint_head needs a box_head");
  const bool tubes = TubeFrames(config) > 1;
  FRCNN_REQUIRE(
      config.has_rpn() || !tubes,
      "link: KEEP_TIME needs an rpn, as precomputed proposals are not tubes");
  FRCNN_REQUIRE(tubes || !config.rpn().visibility_loss(),
                "rpn.visibility_loss needs several frames and link: KEEP_TIME");
  return absl::OkStatus();
}

int HeadTaps(const ModelConfig& config) {
  return TubeFrames(config) > 1 ? config.clip().head_taps() : 1;
}

absl::StatusOr<std::unique_ptr<Body>> BuildBody(const ModelConfig& config,
                                                Parameters& parameters) {
  if (config.has_vgg16()) return BuildVgg16(config.vgg16(), parameters);
  if (config.has_vgg_cnn_m())
    return BuildVggCnnM(config.vgg_cnn_m(), parameters);
  const int frames = config.preprocess().frames();
  const ClipConfig& clip = config.clip();
  ResNetOptions options;
  if (config.has_fpn()) options.finest_stride = config.fpn().finest_stride();
  if (frames > 1) {
    options.temporal_stages.assign(clip.temporal_stages().begin(),
                                   clip.temporal_stages().end());
    options.taps = clip.body_taps();
  }
  FRCNN_ASSIGN_OR_RETURN(std::unique_ptr<Body> body,
                         BuildResNet(config.resnet(), options, parameters));
  if (frames > TubeFrames(config)) {
    body = BuildLink(clip.link() == ClipConfig::AVERAGE
                         ? FrameRange{0, frames}
                         : FrameRange{frames / 2, 1},
                     std::move(body));
  }
  if (!config.has_fpn()) return body;
  return BuildFpn(config.fpn(), HeadTaps(config), std::move(body), parameters);
}

absl::StatusOr<std::unique_ptr<Head>> BuildDetector(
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

absl::StatusOr<std::vector<std::unique_ptr<Head>>> BuildHeads(
    const ModelConfig& config, const std::vector<Level>& levels,
    Parameters& parameters) {
  const RoiSamplingOptions& sampling = config.roi_sampling();
  const HeadContext context = {
      .levels = levels,
      .classes = config.classes_size(),
      .taps = HeadTaps(config),
      .foreground = std::max<int64_t>(
          1, std::ceil(sampling.samples() * sampling.foreground_fraction()))};
  std::vector<std::unique_ptr<Head>> heads;
  if (config.has_box_head()) {
    FRCNN_ASSIGN_OR_RETURN(heads.emplace_back(),
                           BuildDetector(config, levels, parameters));
  }
  if (config.has_mask_head()) {
    FRCNN_ASSIGN_OR_RETURN(
        heads.emplace_back(),
        BuildMaskHead(config.mask_head(), context, parameters));
  }
  if (config.has_keypoint_head()) {
    FRCNN_ASSIGN_OR_RETURN(
        heads.emplace_back(),
        BuildKeypointHead(config.keypoint_head(), context, parameters));
  }
  return heads;
}

}  // namespace

absl::StatusOr<Model> BuildModel(const ModelConfig& config) {
  FRCNN_RETURN_IF_ERROR(CheckLimits(config));
  FRCNN_RETURN_IF_ERROR(CheckCombination(config));
  Parameters parameters;
  FRCNN_ASSIGN_OR_RETURN(std::unique_ptr<Body> body,
                         BuildBody(config, parameters));
  if (config.freeze_body()) {
    for (Parameter& parameter : parameters) parameter.spec.trained = false;
  }
  std::optional<Rpn> rpn;
  if (config.has_rpn()) {
    const RpnTiming timing = {.frames = TubeFrames(config),
                              .taps = HeadTaps(config),
                              .folded = config.has_fpn()};
    FRCNN_ASSIGN_OR_RETURN(
        rpn, Rpn::Build(config.rpn(), body->levels(), timing, parameters));
  }
  FRCNN_ASSIGN_OR_RETURN(auto heads,
                         BuildHeads(config, body->levels(), parameters));
  return Model(config, std::move(parameters), std::move(body), std::move(rpn),
               std::move(heads));
}

}  // namespace frcnn
