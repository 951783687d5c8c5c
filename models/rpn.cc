#include "frcnn/models/rpn.h"

#include <utility>

#include "frcnn/anchors/anchor_targets.h"
#include "frcnn/base/status.h"
#include "frcnn/models/functions.h"

namespace frcnn {

absl::StatusOr<Rpn> Rpn::Build(const RpnConfig& config,
                               const std::vector<Level>& levels,
                               Parameters& parameters) {
  FRCNN_ASSIGN_OR_RETURN(const int per_cell,
                         AnchorsPerCell(config.anchors(), levels.size()));
  const int64_t channels =
      config.has_channels() ? config.channels() : levels[0].channels;
  FRCNN_REQUIRE(channels >= 1 && channels <= 8192,
                "rpn.channels must be from 1 to 8192");
  return Rpn(config, levels, channels, per_cell, parameters);
}

Rpn::Rpn(RpnConfig config, const std::vector<Level>& levels, int64_t channels,
         int64_t per_cell, Parameters& parameters)
    : config_(std::move(config)),
      levels_(levels),
      hidden_(parameters, {.name = "rpn.head.conv.0.0",
                           .shape = {channels, 3, 3, levels[0].channels},
                           .deviation = 0.01}),
      objectness_(
          parameters,
          {.name = "rpn.head.cls_logits",
           .shape = {(config_.objectness() == RpnConfig::SOFTMAX ? 2 : 1) *
                         per_cell,
                     1, 1, channels},
           .deviation = 0.01,
           .predicts = true}),
      deltas_(parameters, {.name = "rpn.head.bbox_pred",
                           .shape = {4 * per_cell, 1, 1, channels},
                           .deviation = 0.01,
                           .predicts = true}) {}

absl::StatusOr<Variable> Rpn::Logits(const Variable& outputs,
                                     Tape* tape) const {
  if (config_.objectness() == RpnConfig::SOFTMAX) return LogOdds(outputs, tape);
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
                        batch.images.dim(-2), maps, /*frames=*/1,
                        batch.images.device());
}

absl::StatusOr<Proposals> Rpn::Propose(std::span<const Variable> features,

                                       const Minibatch& batch,
                                       bool training) const {
  FRCNN_ASSIGN_OR_RETURN(const AnchorGrid anchors, Anchors(features, batch));
  std::vector<AnchorPredictions> predictions;
  for (const Variable& level : features) {
    FRCNN_ASSIGN_OR_RETURN(const Variable hidden,
                           hidden_.Forward(level, nullptr, {.relu = true}));
    FRCNN_ASSIGN_OR_RETURN(Variable objectness,
                           objectness_.Forward(hidden, nullptr));
    FRCNN_ASSIGN_OR_RETURN(objectness, Logits(objectness, nullptr));
    FRCNN_ASSIGN_OR_RETURN(const Variable deltas,
                           deltas_.Forward(hidden, nullptr));
    predictions.push_back({objectness.value, deltas.value});
  }
  return frcnn::Propose(anchors, predictions, batch.image_sizes,
                        config_.proposals(), training, batch.image_scales);
}

absl::Status Rpn::AddLosses(std::span<const Variable> features,
                            const Minibatch& batch,
                            Objective& objective) const {
  Tape* tape = objective.tape();
  FRCNN_ASSIGN_OR_RETURN(const AnchorGrid anchors, Anchors(features, batch));
  FRCNN_ASSIGN_OR_RETURN(
      const BoxTargets targets,
      SampleAnchors(anchors, batch.objects, batch.image_sizes,
                    batch.random_keys, config_.targets()));
  FRCNN_ASSIGN_OR_RETURN(
      const auto gathered,
      GatherPatches(features, targets.indices, anchors.per_cell, tape));
  const auto& [patches, kinds] = gathered;
  FRCNN_ASSIGN_OR_RETURN(const Variable hidden,
                         hidden_.ForwardWindows(patches, tape, {.relu = true}));
  FRCNN_ASSIGN_OR_RETURN(Variable logits,
                         objectness_.ForwardWindows(hidden, tape));
  FRCNN_ASSIGN_OR_RETURN(logits, Logits(logits, tape));
  FRCNN_ASSIGN_OR_RETURN(logits, GatherGroup(logits, kinds, 1, tape));
  FRCNN_ASSIGN_OR_RETURN(Variable deltas, deltas_.ForwardWindows(hidden, tape));
  FRCNN_ASSIGN_OR_RETURN(
      deltas,
      GatherGroup(deltas, kinds, deltas.value.dim(1) / anchors.per_cell, tape));

  const Tensor labels = targets.labels.Reshaped({targets.labels.size()});
  FRCNN_ASSIGN_OR_RETURN(const Tensor samples, objective.Denominator(labels));
  FRCNN_ASSIGN_OR_RETURN(const Loss loss,
                         SigmoidCrossEntropy(logits.value, labels, samples));
  FRCNN_RETURN_IF_ERROR(objective.Add("rpn_objectness", logits, loss));
  return objective.AddBoxLoss("rpn_box", deltas, targets,
                              config_.smooth_l1_sigma(), samples);
}

}  // namespace frcnn
