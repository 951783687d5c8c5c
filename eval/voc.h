// Pascal VOC's mean average precision.

#ifndef FRCNN_EVAL_VOC_H_
#define FRCNN_EVAL_VOC_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"
#include "frcnn/eval/options.pb.h"

namespace frcnn {

struct VocClassScores {
  std::string name;
  double ap07 = kUndefinedScore;
  double ap = kUndefinedScore;
};

// Means over the classes that have an object.
struct VocScores {
  // VOC 2007's rule: precision at the 11 recalls 0, 0.1, ..., 1.
  double map07 = kUndefinedScore;
  // The rule since 2010: the area under the whole curve.
  double map = kUndefinedScore;
  double iou_threshold = 0;
  // One for each category, in order.
  std::vector<VocClassScores> per_class;
};

// Each detection goes to the object that it overlaps most. It is ignored if
// that one is difficult, and false if that one is already found. A false
// detection inside a crowd is ignored too. Fails on an unknown label, or on a
// score or box that is not finite.
absl::StatusOr<VocScores> ScoreVoc(const roidb::Roidb& truth,
                                   DetectionLists detections,
                                   const ScoreOptions& options = {});

}  // namespace frcnn

#endif  // FRCNN_EVAL_VOC_H_
