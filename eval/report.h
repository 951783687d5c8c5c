// Every score of a set of detections, for programs and for people.
//
//   FRCNN_ASSIGN_OR_RETURN(const Scores scores, Score(truth, detections));
//   std::cout << ScoresTable(scores);
//   return WriteFile("eval.json", ScoresJson(scores));

#ifndef FRCNN_EVAL_REPORT_H_
#define FRCNN_EVAL_REPORT_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/coco.h"
#include "frcnn/eval/detections.h"
#include "frcnn/eval/mot.h"
#include "frcnn/eval/options.pb.h"
#include "frcnn/eval/pose_track.h"
#include "frcnn/eval/voc.h"

namespace frcnn {

struct Scores {
  CocoScores bbox;
  VocScores voc;
  std::optional<CocoScores> segm;
  std::optional<CocoScores> keypoints;
  std::optional<MotScores> tracking;
  std::optional<PoseTrackScores> pose_tracking;
};

// Scores boxes, and each other task that both the truth and the detections
// have.
absl::StatusOr<Scores> Score(const roidb::Roidb& truth,
                             DetectionLists detections,
                             const ScoreOptions& options = {});

// For detections that were scored before they were linked into `tracks`: sets
// `tracking` and, if keypoints were scored, `pose_tracking`.
absl::Status AddTrackScores(const roidb::Roidb& truth, DetectionLists tracks,
                            Scores& scores);

// The text of eval.json, which docs/scores.md describes. An undefined figure is
// -1, as in pycocotools, and a class with no object is left out.
std::string ScoresJson(const Scores& scores);

// A few lines for a terminal: the main figures, then the classes from the
// weakest up, at most 20 of them.
std::string ScoresTable(const Scores& scores);

}  // namespace frcnn

#endif  // FRCNN_EVAL_REPORT_H_
