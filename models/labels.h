// What follows from a configuration for a model's input and output.

#ifndef FRCNN_MODELS_LABELS_H_
#define FRCNN_MODELS_LABELS_H_

#include "frcnn/models/model.pb.h"
#include "frcnn/sampling/keypoint_layout.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

// The frames of the model's regions: those of its clips if it keeps time,
// else 1.
int TubeFrames(const ModelConfig& config);

KeypointLayout LayoutOf(const KeypointHeadConfig& head);

// What its training batches must carry.
LabelOptions LabelsOf(const ModelConfig& config);

}  // namespace frcnn

#endif  // FRCNN_MODELS_LABELS_H_
