// How well boxes are tracked: CLEAR MOT and IDF1, equal to TrackEval's.

#ifndef FRCNN_EVAL_MOT_H_
#define FRCNN_EVAL_MOT_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"
#include "frcnn/eval/track_counts.h"

namespace frcnn {

struct MotScores {
  TrackCounts all;
  // In order of name.
  std::vector<std::pair<std::string, TrackCounts>> per_sequence;
};

// Scores the detections that have a track, in the videos of `truth`. A hit has
// the object's class and an IoU of at least 0.5. An object that is difficult or
// has no track need not be found, and excuses one detection; a crowd or an
// ignore region excuses any that hit nothing. Fails as ScoreCocoBoxes does, or
// if a track is in a frame twice.
absl::StatusOr<MotScores> ScoreMot(const roidb::Roidb& truth,
                                   DetectionLists tracks);

}  // namespace frcnn

#endif  // FRCNN_EVAL_MOT_H_
