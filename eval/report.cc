#include "frcnn/eval/report.h"

#include <algorithm>

#include "frcnn/base/status.h"
#include "frcnn/data/keypoints.h"
#include "frcnn/data/video/sequences.h"

namespace frcnn {
namespace {

bool HasKeypoints(const roidb::Object& object) {
  return !object.keypoints().empty();
}

template <typename Test>
bool Any(const roidb::Roidb& truth, Test test) {
  return std::ranges::any_of(truth.images(), [&](const roidb::Image& image) {
    return std::ranges::any_of(image.objects(), test);
  });
}

template <typename Test>
bool Any(DetectionLists detections, Test test) {
  return std::ranges::any_of(detections, [&](const auto& list) {
    return std::ranges::any_of(list, test);
  });
}

}  // namespace

absl::StatusOr<Scores> Score(const roidb::Roidb& truth,
                             DetectionLists detections,
                             const ScoreOptions& options) {
  Scores scores;
  FRCNN_ASSIGN_OR_RETURN(scores.bbox,
                         ScoreCocoBoxes(truth, detections, options));
  FRCNN_ASSIGN_OR_RETURN(scores.voc, ScoreVoc(truth, detections, options));
  if ((options.has_masks() ? options.masks()
                           : Any(detections, &roidb::Object::has_mask)) &&
      Any(truth, &roidb::Object::has_mask)) {
    FRCNN_ASSIGN_OR_RETURN(scores.segm,
                           ScoreCocoMasks(truth, detections, options));
  }
  if ((options.has_keypoints() ? options.keypoints()
                               : Any(detections, HasKeypoints)) &&
      Any(truth, CountLabelledKeypoints)) {
    FRCNN_ASSIGN_OR_RETURN(scores.keypoints,
                           ScoreCocoKeypoints(truth, detections, options));
  }
  if (HasTracks(truth) &&
      (std::ranges::all_of(detections, std::ranges::empty) ||
       Any(detections, &roidb::Object::has_track)))
    FRCNN_RETURN_IF_ERROR(AddTrackScores(truth, detections, scores));
  return scores;
}

absl::Status AddTrackScores(const roidb::Roidb& truth, DetectionLists tracks,
                            Scores& scores) {
  FRCNN_ASSIGN_OR_RETURN(scores.tracking, ScoreMot(truth, tracks));
  if (scores.keypoints) {
    FRCNN_ASSIGN_OR_RETURN(scores.pose_tracking,
                           ScorePoseTracks(truth, tracks));
  }
  return absl::OkStatus();
}

}  // namespace frcnn
