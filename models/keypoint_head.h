#ifndef FRCNN_MODELS_KEYPOINT_HEAD_H_
#define FRCNN_MODELS_KEYPOINT_HEAD_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/models/head.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/parameters.h"
#include "frcnn/models/tower.h"

namespace frcnn {

// The head that places each detection's keypoints. Its loss, "keypoints", is
// the mean over the labelled keypoints that lie inside foreground regions.
absl::StatusOr<std::unique_ptr<Head>> BuildKeypointHead(
    const KeypointHeadConfig& config, const HeadContext& context,
    Parameters& parameters);

}  // namespace frcnn

#endif  // FRCNN_MODELS_KEYPOINT_HEAD_H_
