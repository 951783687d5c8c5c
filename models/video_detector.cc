#include "frcnn/models/video_detector.h"

#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/models/to_objects.h"
#include "frcnn/ops/roi_align.h"

namespace frcnn {
namespace {

absl::StatusOr<Tensor> PoolAppearance(const Variable& map, const Level& level,
                                      const Predictions& predictions) {
  const DetectionSets& found = predictions.detections;
  const BoxSets rois = found.boxes.defined()
                           ? BoxSets{found.boxes, found.counts}
                           : predictions.proposals.rois;
  FRCNN_ASSIGN_OR_RETURN(
      const Tensor pooled,
      RoiAlign(
          {&map.value, 1}, rois,
          {.size = 2,
           .sampling_ratio = 0,
           .aligned = true,
           .pyramid = {.finest_stride = static_cast<float>(level.stride)}}));
  Shape shape = rois.boxes.shape();
  shape.back() = 4 * level.channels;
  return pooled.Reshaped(shape);
}

}  // namespace

absl::StatusOr<VideoDetector::Frames> VideoDetector::Push(
    const Minibatch& frame) {
  FRCNN_REQUIRE(frame.images.rank() == 4 && frame.sources.size() == 1,
                "a video is given one frame at a time");
  const ImageSize size = frame.sources[0].transform.original;
  FRCNN_REQUIRE(
      owed_.empty() || owed_.back().sources[0].transform.original == size,
      "a model for clips needs frames of one size, but the video changes to ",
      size.width, "x", size.height);
  FRCNN_ASSIGN_OR_RETURN(Model::BegunFrame begun,
                         model_->BeginFrame(frame.images));
  if (clip_.empty())
    clip_.assign(model_->config().preprocess().frames() / 2, begun);
  owed_.push_back(frame);
  Frames ready;
  FRCNN_RETURN_IF_ERROR(Advance(std::move(begun), ready));
  return ready;
}

absl::StatusOr<VideoDetector::Frames> VideoDetector::Finish() {
  Frames ready;
  absl::Status status;
  while (status.ok() && !owed_.empty()) status = Advance(clip_.back(), ready);
  clip_.clear();
  owed_.clear();
  if (!status.ok()) return status;
  return ready;
}

absl::Status VideoDetector::Advance(Model::BegunFrame frame, Frames& ready) {
  clip_.push_back(std::move(frame));
  if (std::ssize(clip_) < model_->config().preprocess().frames())
    return absl::OkStatus();
  const absl::StatusOr<Features> features = model_->FinishClip(clip_);
  const Minibatch key = std::move(owed_.front());
  owed_.pop_front();
  clip_.erase(clip_.begin());
  FRCNN_RETURN_IF_ERROR(features.status());

  FRCNN_ASSIGN_OR_RETURN(Predictions predictions,
                         model_->FindBoxes(*features, key));
  FRCNN_RETURN_IF_ERROR(model_->Describe(*features, key, predictions));
  if (appearance_) {
    FRCNN_ASSIGN_OR_RETURN(
        predictions.appearance,
        PoolAppearance(features->front(), model_->levels().front(),
                       predictions));
  }
  FRCNN_ASSIGN_OR_RETURN(
      Frames found,
      ToObjects(std::move(predictions), key.sources, model_->config()));
  ready.push_back(std::move(found[0]));
  return absl::OkStatus();
}

}  // namespace frcnn
