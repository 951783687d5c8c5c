// How many objects a set of proposals covers, whatever their classes.

#ifndef FRCNN_EVAL_RECALL_H_
#define FRCNN_EVAL_RECALL_H_

#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"

namespace frcnn {

struct ProposalRecall {
  // The best-scoring proposals of each image that count.
  int proposals = 0;
  // The shares of objects that are covered with an IoU of at least 0.5 and 0.7.
  double recall50 = kUndefinedScore;
  double recall70 = kUndefinedScore;
  // The mean share over the IoUs 0.5, 0.55, ..., 0.95.
  double average = kUndefinedScore;
};

// One result for each of `limits`. As in py-faster-rcnn's evaluate_recall, the
// proposal and the object that overlap most are paired off, again and again, so
// a proposal covers one object at most. Crowds and difficult objects need no
// cover, and labels are not read. Fails on a score or box that is not finite.
absl::StatusOr<std::vector<ProposalRecall>> ScoreRecall(
    const roidb::Roidb& truth, DetectionLists proposals,
    const std::vector<int>& limits = {100, 300, 1000});

}  // namespace frcnn

#endif  // FRCNN_EVAL_RECALL_H_
