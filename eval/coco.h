// COCO's average precision and recall, equal to pycocotools', on all threads.

#ifndef FRCNN_EVAL_COCO_H_
#define FRCNN_EVAL_COCO_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"
#include "frcnn/eval/options.pb.h"

namespace frcnn {

struct CocoClassScores {
  std::string name;
  int64_t objects = 0;  // The true objects that count.
  double ap = kUndefinedScore;
  double ap50 = kUndefinedScore;
};

// Means over the classes that have an object and, unless the name gives one,
// over the similarities 0.5, 0.55, ..., 0.95. Medium objects have an area
// from 32x32 to 96x96.
struct CocoScores {
  double ap = kUndefinedScore;
  double ap50 = kUndefinedScore;
  double ap75 = kUndefinedScore;
  double ap_small = kUndefinedScore;
  double ap_medium = kUndefinedScore;
  double ap_large = kUndefinedScore;
  // Recall with the best 1, 10 and 100 detections of each class in an image.
  double ar1 = kUndefinedScore;
  double ar10 = kUndefinedScore;
  double ar100 = kUndefinedScore;
  // Recall with the best `max_detections`.
  double ar = kUndefinedScore;
  double ar50 = kUndefinedScore;
  double ar75 = kUndefinedScore;
  double ar_small = kUndefinedScore;
  double ar_medium = kUndefinedScore;
  double ar_large = kUndefinedScore;
  int max_detections = 0;
  // One for each category, in order.
  std::vector<CocoClassScores> per_class;
};

// Scores boxes. Crowds and difficult objects need not be found; a crowd excuses
// any number of detections inside it, and a difficult object excuses one.
// Fails on an unknown label, or on a score or box that is not finite.
absl::StatusOr<CocoScores> ScoreCocoBoxes(const roidb::Roidb& truth,
                                          DetectionLists detections,
                                          const ScoreOptions& options = {});

// Scores masks, which are runs of the image's size or polygons. A true object
// with no mask need not be found, and excuses a detection on its box.
absl::StatusOr<CocoScores> ScoreCocoMasks(const roidb::Roidb& truth,
                                          DetectionLists detections,
                                          const ScoreOptions& options = {});

// Scores poses by object keypoint similarity, with KeypointSigmas' tolerances.
// A true object with no labelled keypoint need not be found. Fails if a
// detection has another number of keypoints than its class.
absl::StatusOr<CocoScores> ScoreCocoKeypoints(const roidb::Roidb& truth,
                                              DetectionLists detections,
                                              const ScoreOptions& options = {});

}  // namespace frcnn

#endif  // FRCNN_EVAL_COCO_H_
