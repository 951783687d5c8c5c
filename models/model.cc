#include "frcnn/models/model.h"

#include <algorithm>
#include <utility>

#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/models/box_head.h"
#include "frcnn/models/to_objects.h"
#include "frcnn/ops/rows.h"
#include "frcnn/sampling/roi_sampling.h"

namespace frcnn {

namespace {

int64_t FramesOf(const Minibatch& batch) {
  return batch.images.rank() == 5 ? batch.images.dim(1) : 1;
}

absl::Status RequireFrames(const ModelConfig& config, int64_t frames) {
  FRCNN_REQUIRE(frames == config.preprocess().frames(),
                "the model takes clips of ", config.preprocess().frames(),
                " frames, not ", frames);
  return absl::OkStatus();
}

}  // namespace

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
  FRCNN_RETURN_IF_ERROR(RequireFrames(config_, FramesOf(batch)));
  FRCNN_ASSIGN_OR_RETURN(const std::vector<Variable> features,
                         body_->Forward(batch.images, objective.tape()));
  if (rpn_) FRCNN_RETURN_IF_ERROR(rpn_->AddLosses(features, batch, objective));
  if (heads_.empty()) return absl::OkStatus();
  const ProfiledPart profiled("region targets and losses");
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

absl::StatusOr<Model::BegunFrame> Model::BeginFrame(
    const Tensor& images) const {
  return body_->Begin(images);
}

absl::StatusOr<Features> Model::FinishClip(
    std::span<const BegunFrame> frames) const {
  FRCNN_RETURN_IF_ERROR(RequireFrames(config_, std::ssize(frames)));
  Features clip = frames[0];
  for (size_t i = 0; frames.size() > 1 && i < clip.size(); ++i) {
    std::vector<Tensor> parts;
    for (const BegunFrame& frame : frames) {
      Shape shape = frame[i].value.shape();
      shape.insert(shape.begin() + 1, 1);
      parts.push_back(frame[i].value.Reshaped(shape));
    }
    FRCNN_ASSIGN_OR_RETURN(clip[i].value, ConcatRows(parts));
  }
  return body_->Finish(std::move(clip));
}

absl::StatusOr<Features> Model::Extract(const Minibatch& batch) const {
  const int frames = config_.preprocess().frames();
  if (frames > 1 && batch.images.rank() == 4) {
    FRCNN_ASSIGN_OR_RETURN(const BegunFrame still, BeginFrame(batch.images));
    return FinishClip(std::vector(frames, still));
  }
  FRCNN_RETURN_IF_ERROR(RequireFrames(config_, FramesOf(batch)));
  return body_->Forward(batch.images, nullptr);
}

absl::StatusOr<Predictions> Model::FindBoxes(const Features& features,
                                             const Minibatch& batch) const {
  const ProfiledPart profiled("detections");
  Predictions predictions;
  FRCNN_ASSIGN_OR_RETURN(predictions.proposals,
                         Propose(features, batch, /*training=*/false));
  if (!heads_.empty())
    FRCNN_RETURN_IF_ERROR(
        heads_[0]->Predict(Pooled(features), batch, predictions));
  return predictions;
}

absl::Status Model::Describe(const Features& features, const Minibatch& batch,
                             Predictions& predictions) const {
  const ProfiledPart profiled("masks and keypoints");
  for (size_t i = 1; i < heads_.size(); ++i) {
    FRCNN_REQUIRE(predictions.detections.boxes.rank() >= 3,
                  "there are no detections to describe");
    FRCNN_RETURN_IF_ERROR(
        heads_[i]->Predict(Pooled(features), batch, predictions));
  }
  return absl::OkStatus();
}

absl::StatusOr<Predictions> Model::Predict(const Minibatch& batch) const {
  FRCNN_ASSIGN_OR_RETURN(const Features features, Extract(batch));
  FRCNN_ASSIGN_OR_RETURN(Predictions predictions, FindBoxes(features, batch));
  FRCNN_RETURN_IF_ERROR(Describe(features, batch, predictions));
  return predictions;
}

absl::StatusOr<std::vector<std::vector<roidb::Object>>> Model::Detect(
    const Minibatch& batch) const {
  FRCNN_ASSIGN_OR_RETURN(Predictions predictions, Predict(batch));
  return ToObjects(std::move(predictions), batch.sources, config_);
}

}  // namespace frcnn
