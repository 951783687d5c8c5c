#include "frcnn/models/model.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/models/box_head.h"
#include "frcnn/sampling/roi_sampling.h"

namespace frcnn {

Model::Model(ModelConfig config, Parameters parameters,
             std::unique_ptr<Body> body, std::optional<Rpn> rpn,
             std::vector<std::unique_ptr<Head>> heads)
    : config_(std::move(config)),
      parameters_(std::move(parameters)),
      body_(std::move(body)),
      rpn_(std::move(rpn)),
      heads_(std::move(heads)) {}

absl::StatusOr<Proposals> Model::Propose(std::span<const Variable> features,
                                         const Minibatch& batch,
                                         bool training) const {
  if (batch.proposals.boxes.defined())
    return Proposals{.rois = batch.proposals};
  if (rpn_) return rpn_->Propose(features, batch, training);
  return absl::FailedPreconditionError(
      "this is a Fast R-CNN model, which needs proposals; `eval "
      "--proposals=FILE` runs it");
}

std::span<const Variable> Model::Pooled(
    std::span<const Variable> features) const {
  return features.first(
      std::ranges::count(body_->levels(), true, &Level::pooled));
}

absl::Status Model::AddLosses(const Minibatch& batch, Objective& objective) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<Variable> features,
                         body_->Forward(batch.images, objective.tape()));
  if (rpn_) FRCNN_RETURN_IF_ERROR(rpn_->AddLosses(features, batch, objective));
  if (heads_.empty()) return absl::OkStatus();
  FRCNN_ASSIGN_OR_RETURN(const Proposals proposals,
                         Propose(features, batch, /*training=*/true));
  FRCNN_ASSIGN_OR_RETURN(
      const BoxTargets rois,
      SampleRois(proposals.rois, batch.objects, batch.random_keys,
                 config_.roi_sampling(), CoderOf(config_.box_head())));
  for (const auto& head : heads_)
    FRCNN_RETURN_IF_ERROR(
        head->AddLosses(Pooled(features), rois, batch, objective));
  return absl::OkStatus();
}

absl::StatusOr<Predictions> Model::Predict(const Minibatch& batch) const {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<Variable> features,
                         body_->Forward(batch.images, nullptr));
  Predictions predictions;
  FRCNN_ASSIGN_OR_RETURN(predictions.proposals,
                         Propose(features, batch, /*training=*/false));
  for (const auto& head : heads_)
    FRCNN_RETURN_IF_ERROR(head->Predict(Pooled(features), batch, predictions));
  return predictions;
}

absl::StatusOr<std::vector<std::vector<roidb::Object>>> Model::Detect(
    const Minibatch& batch) const {
  FRCNN_ASSIGN_OR_RETURN(const Predictions predictions, Predict(batch));
  const auto& [rois, logits] = predictions.proposals;
  DetectionSets found = heads_.empty() ? DetectionSets{.boxes = rois.boxes,
                                                       .scores = logits,
                                                       .counts = rois.counts}
                                       : predictions.detections;
  for (Tensor* tensor :
       {&found.boxes, &found.labels, &found.scores, &found.counts}) {
    FRCNN_ASSIGN_OR_RETURN(*tensor, tensor->ToHost());
  }
  FRCNN_RETURN_IF_ERROR(
      RequireShape(found.boxes, "the detections",
                   {std::ssize(batch.sources), kAnyLength, 4}));
  FRCNN_RETURN_IF_ERROR(RequireShape(found.scores, "their scores",
                                     {found.boxes.dim(0), found.boxes.dim(1)}));
  std::vector<std::vector<roidb::Object>> images(batch.sources.size());
  for (int64_t n = 0; n < std::ssize(images); ++n) {
    for (int64_t i = 0; i < found.counts.data<int32_t>()[n]; ++i) {
      const int64_t row = n * found.boxes.dim(1) + i;
      const float* corners = found.boxes.data<float>() + 4 * row;
      const double score = found.scores.data<float>()[row];
      roidb::Object& object = images[n].emplace_back();
      object.set_label(heads_.empty() ? 1 : found.labels.data<int32_t>()[row]);
      object.set_score(heads_.empty() ? 1 / (1 + std::exp(-score)) : score);
      *object.mutable_box() = batch.sources[n].transform.Invert(
          MakeBox(corners[0], corners[1], corners[2], corners[3]));
    }
  }
  return images;
}

}  // namespace frcnn
