// Chooses a model's settings by rule from its training data.
// docs/configuration.md states the rules.

#ifndef FRCNN_MODELS_FIT_TO_DATA_H_
#define FRCNN_MODELS_FIT_TO_DATA_H_

#include "frcnn/data/roidb.pb.h"
#include "frcnn/models/model.pb.h"

namespace frcnn {

// The most detections to keep in an image of `roidb`: COCO's 100, or more where
// images have more objects.
int DetectionCap(const roidb::Roidb& roidb);

// The labels that `roidb` has enough of to learn from.
struct LabelKinds {
  // On half of its objects, unless nine in ten are only upright rectangles.
  bool masks = false;
  // On any.
  bool keypoints = false;
  // Some track goes on from one frame to the next.
  bool tracks = false;
};
LabelKinds FindLabelKinds(const roidb::Roidb& roidb);

// Sets the classes and their keypoints, and whichever of these is unset: the
// image sizes, the pyramid's finest level and the anchors. With `vary_scale`,
// training draws from several sizes, and turns images if their keypoints show
// them to have no up.
void FitToData(const roidb::Roidb& roidb, bool vary_scale, ModelConfig& config);

// Raises the detection cap, proposal limits and RoI samples of `config` for
// crowded images.
void MakeRoomForObjects(const roidb::Roidb& roidb, ModelConfig& config);

}  // namespace frcnn

#endif  // FRCNN_MODELS_FIT_TO_DATA_H_
