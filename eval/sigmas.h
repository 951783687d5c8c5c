#ifndef FRCNN_EVAL_SIGMAS_H_
#define FRCNN_EVAL_SIGMAS_H_

#include <vector>

#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// The tolerances of `category`'s `count` keypoints in COCO's scoring: its own
// if it has them, COCO's for a person's 17 points, and else 0.05 for each.
std::vector<double> KeypointSigmas(const roidb::Category& category, int count);

}  // namespace frcnn

#endif  // FRCNN_EVAL_SIGMAS_H_
