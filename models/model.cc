#include "frcnn/models/model.h"

#include <algorithm>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/models/box_head.h"
#include "frcnn/sampling/roi_sampling.h"

namespace frcnn {

Model::Model(ModelConfig config, Parameters parameters,
             std::unique_ptr<Body> body, Rpn rpn,
             std::vector<std::unique_ptr<Head>> heads)
    : config_(std::move(config)),
      parameters_(std::move(parameters)),
      body_(std::move(body)),
      rpn_(std::move(rpn)),
      heads_(std::move(heads)) {}

absl::StatusOr<BoxSets> Model::Propose(std::span<const Variable> features,
                                       const AnchorGrid& anchors,
                                       const Minibatch& batch,
                                       bool training) const {
  if (batch.proposals.boxes.defined()) return batch.proposals;
  FRCNN_ASSIGN_OR_RETURN(const Proposals proposals,
                         rpn_.Propose(features, anchors, batch, training));
  return proposals.rois;
}

std::span<const Variable> Model::Pooled(
    std::span<const Variable> features) const {
  return features.first(
      std::ranges::count(body_->levels(), true, &Level::pooled));
}

absl::Status Model::AddLosses(const Minibatch& batch, Objective& objective) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<Variable> features,
                         body_->Forward(batch.images, objective.tape()));
  FRCNN_ASSIGN_OR_RETURN(const AnchorGrid anchors,
                         rpn_.Anchors(features, batch));
  FRCNN_RETURN_IF_ERROR(rpn_.AddLosses(features, anchors, batch, objective));
  FRCNN_ASSIGN_OR_RETURN(const BoxSets proposals,
                         Propose(features, anchors, batch, /*training=*/true));
  FRCNN_ASSIGN_OR_RETURN(
      const BoxTargets rois,
      SampleRois(proposals, batch.objects, batch.random_keys,
                 config_.roi_sampling(), CoderOf(config_.box_head())));
  for (const auto& head : heads_)
    FRCNN_RETURN_IF_ERROR(
        head->AddLosses(Pooled(features), rois, batch, objective));
  return absl::OkStatus();
}

absl::StatusOr<Predictions> Model::Predict(const Minibatch& batch) const {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<Variable> features,
                         body_->Forward(batch.images, nullptr));
  FRCNN_ASSIGN_OR_RETURN(const AnchorGrid anchors,
                         rpn_.Anchors(features, batch));
  Predictions predictions;
  FRCNN_ASSIGN_OR_RETURN(predictions.proposals,
                         Propose(features, anchors, batch, /*training=*/false));
  for (const auto& head : heads_)
    FRCNN_RETURN_IF_ERROR(head->Predict(Pooled(features), batch, predictions));
  return predictions;
}

absl::StatusOr<std::vector<std::vector<roidb::Object>>> Model::Detect(
    const Minibatch& batch) const {
  FRCNN_ASSIGN_OR_RETURN(const Predictions predictions, Predict(batch));
  const DetectionSets& found = predictions.detections;
  FRCNN_RETURN_IF_ERROR(
      RequireShape(found.boxes, "the detections",
                   {std::ssize(batch.sources), kAnyLength, 4}));
  std::vector<std::vector<roidb::Object>> images(batch.sources.size());
  for (int64_t n = 0; n < std::ssize(images); ++n) {
    for (int64_t i = 0; i < found.counts.data<int32_t>()[n]; ++i) {
      const int64_t row = n * found.boxes.dim(1) + i;
      const float* corners = found.boxes.data<float>() + 4 * row;
      roidb::Object& object = images[n].emplace_back();
      object.set_label(found.labels.data<int32_t>()[row]);
      object.set_score(found.scores.data<float>()[row]);
      *object.mutable_box() = batch.sources[n].transform.Invert(
          MakeBox(corners[0], corners[1], corners[2], corners[3]));
    }
  }
  return images;
}

}  // namespace frcnn
