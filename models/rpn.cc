#include "frcnn/models/rpn.h"

#include <utility>

#include "frcnn/anchors/anchor_targets.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/models/functions.h"
#include "frcnn/ops/elementwise.h"
#include "frcnn/ops/frames.h"

namespace frcnn {
namespace {

// An output layer with `width` values for each anchor, and if `per_frame`, for
// each of its frames.
ConvSpec OutputSpec(std::string name, int64_t per_cell, int64_t width,
                    bool per_frame, int64_t channels, const RpnTiming& timing) {
  const int64_t frames = timing.folded ? timing.frames : 1;
  return {.name = std::move(name),
          .shape = {per_cell * (per_frame ? frames : 1) * width, 1, 1,
                    frames * channels},
          .deviation = 0.01,
          .predicts = true,
          .folded = {frames, per_frame ? width : 0}};
}

// From [N, T, H, W, groups * C] to [N, H, W, groups * T * C].
absl::StatusOr<Variable> FoldTime(const Variable& clips, int64_t groups,
                                  Tape* tape) {
  const Shape& s = clips.value.shape();
  FRCNN_ASSIGN_OR_RETURN(
      const Variable folded,
      SwapMiddleAxes(
          clips.Reshaped({s[0], s[1], s[2] * s[3] * groups, s[4] / groups}),
          tape));
  return folded.Reshaped({s[0], s[2], s[3], s[1] * s[4]});
}

}  // namespace

absl::StatusOr<Rpn> Rpn::Build(const RpnConfig& config,
                               const std::vector<Level>& levels,
                               const RpnTiming& timing,
                               Parameters& parameters) {
  FRCNN_ASSIGN_OR_RETURN(
      const int per_cell,
      AnchorsPerCell(config.anchors(), levels.size(), timing.frames));
  const int64_t channels =
      config.has_channels() ? config.channels() : levels[0].channels;
  FRCNN_REQUIRE(channels >= 1 && channels <= 8192,
                "rpn.channels must be from 1 to 8192");
  return Rpn(config, levels, timing, channels, per_cell, parameters);
}

Rpn::Rpn(RpnConfig config, const std::vector<Level>& levels,
         const RpnTiming& timing, int64_t channels, int64_t per_cell,
         Parameters& parameters)
    : config_(std::move(config)),
      levels_(levels),
      timing_(timing),
      per_cell_(per_cell),
      hidden_(parameters, {.name = "rpn.head.conv.0.0",
                           .shape = KernelShape(channels, timing.taps, 3,
                                                levels[0].channels),
                           .deviation = 0.01}),
      objectness_(parameters,
                  OutputSpec("rpn.head.cls_logits", per_cell,
                             config_.objectness() == RpnConfig::SOFTMAX ? 2 : 1,
                             /*per_frame=*/false, channels, timing)),
      deltas_(parameters, OutputSpec("rpn.head.bbox_pred", per_cell, 4,
                                     /*per_frame=*/true, channels, timing)) {
  if (config_.visibility_loss()) {
    visibility_.emplace(parameters,
                        OutputSpec("visibility.logits", per_cell, 1,
                                   /*per_frame=*/true, channels, timing));
  }
}

absl::StatusOr<Rpn::Outputs> Rpn::Predict(Variable hidden, Tape* tape) const {
  Variable whole_clip = hidden;
  if (timing_.frames > 1 && timing_.folded) {
    FRCNN_ASSIGN_OR_RETURN(hidden, FoldTime(hidden, 1, tape));
    whole_clip = hidden;
  } else if (timing_.frames > 1) {
    // The mean of the frames' logits is the logit of their mean.
    FRCNN_ASSIGN_OR_RETURN(whole_clip,
                           FrameMean(hidden, {0, timing_.frames}, tape));
  }
  const auto per_frame =
      [&](const ConvLayer& layer) -> absl::StatusOr<Variable> {
    FRCNN_ASSIGN_OR_RETURN(Variable values, layer.Forward(hidden, tape));
    if (values.value.rank() == 4) return values;
    return FoldTime(values, per_cell_, tape);
  };
  Outputs outputs;
  FRCNN_ASSIGN_OR_RETURN(outputs.logits, objectness_.Forward(whole_clip, tape));
  if (config_.objectness() == RpnConfig::SOFTMAX) {
    FRCNN_ASSIGN_OR_RETURN(outputs.logits, LogOdds(outputs.logits, tape));
  }
  FRCNN_ASSIGN_OR_RETURN(outputs.deltas, per_frame(deltas_));
  if (visibility_ && tape) {
    FRCNN_ASSIGN_OR_RETURN(outputs.visibility, per_frame(*visibility_));
  }
  return outputs;
}

absl::StatusOr<AnchorGrid> Rpn::Anchors(std::span<const Variable> features,
                                        const Minibatch& batch) const {
  FRCNN_REQUIRE(features.size() == levels_.size(), "the body gave ",
                features.size(), " levels, not ", levels_.size());
  std::vector<AnchorLevel> maps;
  maps.reserve(features.size());
  for (size_t i = 0; i < features.size(); ++i) {
    maps.push_back({features[i].value.dim(-3), features[i].value.dim(-2),
                    levels_[i].stride});
  }
  return MakeAnchorGrid(config_.anchors(), batch.images.dim(-3),
                        batch.images.dim(-2), maps, timing_.frames,
                        batch.images.device());
}

absl::StatusOr<Proposals> Rpn::Propose(std::span<const Variable> features,
                                       const Minibatch& batch,
                                       bool training) const {
  const ProfiledPart profiled("proposals");
  FRCNN_ASSIGN_OR_RETURN(const AnchorGrid anchors, Anchors(features, batch));
  std::vector<AnchorPredictions> predictions;
  for (const Variable& level : features) {
    FRCNN_ASSIGN_OR_RETURN(Variable hidden,
                           hidden_.Forward(level, nullptr, {.relu = true}));
    FRCNN_ASSIGN_OR_RETURN(const Outputs outputs,
                           Predict(std::move(hidden), nullptr));
    predictions.push_back({outputs.logits.value, outputs.deltas.value});
  }
  return frcnn::Propose(anchors, predictions, batch.image_sizes,
                        config_.proposals(), training, batch.image_scales);
}

absl::Status Rpn::AddLosses(std::span<const Variable> features,
                            const Minibatch& batch,
                            Objective& objective) const {
  const ProfiledPart profiled("RPN targets and losses");
  Tape* tape = objective.tape();
  FRCNN_ASSIGN_OR_RETURN(const AnchorGrid anchors, Anchors(features, batch));
  FRCNN_ASSIGN_OR_RETURN(
      const BoxTargets targets,
      SampleAnchors(anchors, batch.objects, batch.image_sizes,
                    batch.random_keys, config_.targets()));
  FRCNN_ASSIGN_OR_RETURN(
      const auto gathered,
      GatherPatches(features, targets.indices, per_cell_, tape));
  FRCNN_ASSIGN_OR_RETURN(
      Variable hidden,
      hidden_.ForwardPatches(gathered.first, tape, {.relu = true}));
  FRCNN_ASSIGN_OR_RETURN(const Outputs outputs,
                         Predict(std::move(hidden), tape));
  const Tensor& kinds = gathered.second;
  const auto of_own_anchor = [&](const Variable& all) {
    const int64_t width = all.value.dim(-1);
    return GatherGroup(all.Reshaped({kinds.size(), width}), kinds,
                       width / per_cell_, tape);
  };

  FRCNN_ASSIGN_OR_RETURN(const Variable logits, of_own_anchor(outputs.logits));
  FRCNN_ASSIGN_OR_RETURN(const Variable deltas, of_own_anchor(outputs.deltas));
  const Tensor labels = targets.labels.Reshaped({targets.labels.size()});
  FRCNN_ASSIGN_OR_RETURN(const Tensor samples, objective.Denominator(labels));
  FRCNN_ASSIGN_OR_RETURN(const Loss loss,
                         SigmoidCrossEntropy(logits.value, labels, samples));
  FRCNN_RETURN_IF_ERROR(objective.Add("rpn_objectness", logits, loss));
  FRCNN_RETURN_IF_ERROR(objective.AddBoxLoss(
      "rpn_box", deltas, targets, config_.smooth_l1_sigma(), samples));
  if (!visibility_) return absl::OkStatus();

  FRCNN_ASSIGN_OR_RETURN(const Variable visibility,
                         of_own_anchor(outputs.visibility));
  FRCNN_ASSIGN_OR_RETURN(const Tensor seen, VisibilityLabels(targets));
  // Detect-and-Track's: with FPN, a sum over frames; else their mean, over T.
  FRCNN_ASSIGN_OR_RETURN(
      const Tensor divisor,
      Scaled(samples, timing_.folded ? 1 : timing_.frames * timing_.frames));
  FRCNN_ASSIGN_OR_RETURN(
      const Loss visibility_loss,
      SigmoidCrossEntropy(visibility.value.Reshaped({seen.size(), 1}), seen,
                          divisor));
  return objective.Add("rpn_visibility", visibility, visibility_loss);
}

}  // namespace frcnn
