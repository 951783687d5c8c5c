#ifndef FRCNN_MODELS_TO_OBJECTS_H_
#define FRCNN_MODELS_TO_OBJECTS_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/models/head.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

// Each image's detections, best first, in its original's coordinates, with any
// mask (as runs), keypoints and appearance. A tube gives its key frame's. With
// no detections, `predictions` give their proposals, with the label 1 and their
// probabilities. Waits for the device.
absl::StatusOr<std::vector<std::vector<roidb::Object>>> ToObjects(
    Predictions predictions, std::span<const ImageSource> sources,
    const ModelConfig& config);

}  // namespace frcnn

#endif  // FRCNN_MODELS_TO_OBJECTS_H_
