#ifndef FRCNN_MODELS_DRAW_DETECTIONS_H_
#define FRCNN_MODELS_DRAW_DETECTIONS_H_

#include <span>

#include "frcnn/data/pixels.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/models/model.pb.h"

namespace frcnn {

// DrawObjects, with the class names and skeletons of the model that found them.
void DrawDetections(const ModelConfig& config,
                    std::span<const roidb::Object> objects, Pixels& pixels);

}  // namespace frcnn

#endif  // FRCNN_MODELS_DRAW_DETECTIONS_H_
