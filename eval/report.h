// Every score of a set of detections, for programs and for people.
//
//   FRCNN_ASSIGN_OR_RETURN(const Scores scores, Score(truth, detections));
//   std::cout << ScoresTable(scores);
//   return WriteFile("eval.json", ScoresJson(scores));

#ifndef FRCNN_EVAL_REPORT_H_
#define FRCNN_EVAL_REPORT_H_

#include <string>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/coco.h"
#include "frcnn/eval/detections.h"
#include "frcnn/eval/options.pb.h"
#include "frcnn/eval/voc.h"

namespace frcnn {

struct Scores {
  CocoScores bbox;
  VocScores voc;
};

absl::StatusOr<Scores> Score(const roidb::Roidb& truth,
                             DetectionLists detections,
                             const ScoreOptions& options = {});

// The text of eval.json. An undefined figure is -1, as in pycocotools, and a
// class with no object is left out.
//
//   {"bbox": {"AP", "AP50", "AP75", "APs", "APm", "APl", "AR1", "AR10",
//   "AR100",
//             "AR", "ARs", "ARm", "ARl", "max_detections",
//             "per_class": {NAME: {"AP", "AP50", "objects"}}},
//    "voc": {"mAP07", "mAP", "iou_threshold", "per_class": {NAME: {"AP07",
//    "AP"}}}}
std::string ScoresJson(const Scores& scores);

// A few lines for a terminal: the main figures, then the classes from the
// weakest up, at most 20 of them.
std::string ScoresTable(const Scores& scores);

}  // namespace frcnn

#endif  // FRCNN_EVAL_REPORT_H_
