// What all scorers have in common.

#ifndef FRCNN_EVAL_DETECTIONS_H_
#define FRCNN_EVAL_DETECTIONS_H_

#include <span>
#include <vector>

#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// One list for each image of the true roidb, in its order. A detection has a
// label of that roidb, a score and a box. Equal scores rank by image id, then
// by place in the list. Unlabelled frames are not scored.
using DetectionLists = std::span<const std::vector<roidb::Object>>;

// A figure with no true object to go by, such as the AP of small objects where
// all are large. Every other figure is a fraction of 1.
inline constexpr double kUndefinedScore = -1;

}  // namespace frcnn

#endif  // FRCNN_EVAL_DETECTIONS_H_
