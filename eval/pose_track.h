// PoseTrack's scores: average precision and CLEAR MOT, joint by joint.

#ifndef FRCNN_EVAL_POSE_TRACK_H_
#define FRCNN_EVAL_POSE_TRACK_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"
#include "frcnn/eval/track_counts.h"

namespace frcnn {

struct JointScores {
  // After its class's name and a slash, if several classes have joints.
  std::string name;
  double ap = kUndefinedScore;
  TrackCounts counts;
};

// Means over the joints.
struct PoseTrackScores {
  double map = kUndefinedScore;
  double mota = kUndefinedScore;
  double motp = kUndefinedScore;
  double precision = kUndefinedScore;
  double recall = kUndefinedScore;
  // Those that are labelled somewhere.
  std::vector<JointScores> per_joint;
};

// Scores the detections that have a track, in the videos of `truth`. A joint is
// absent if it is (0, 0, 0) or in an ignore region. It is a hit within half a
// head size: 0.6 of the head box's diagonal or, with no such box, an eighth of
// the object's. Joints rank by their own score, or else by their object's.
// Fails as ScoreCocoKeypoints does, or if a track is in a frame twice.
absl::StatusOr<PoseTrackScores> ScorePoseTracks(const roidb::Roidb& truth,
                                                DetectionLists tracks);

}  // namespace frcnn

#endif  // FRCNN_EVAL_POSE_TRACK_H_
