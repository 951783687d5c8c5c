#include "frcnn/models/labels.h"

#include <string>
#include <vector>

namespace frcnn {

int TubeFrames(const ModelConfig& config) {
  return config.clip().link() == ClipConfig::KEEP_TIME
             ? config.preprocess().frames()
             : 1;
}

KeypointLayout LayoutOf(const KeypointHeadConfig& head) {
  std::vector<std::vector<std::string>> names;
  for (const Skeleton& skeleton : head.skeletons())
    names.emplace_back(skeleton.names().begin(), skeleton.names().end());
  return KeypointLayout::Of(names);
}

LabelOptions LabelsOf(const ModelConfig& config) {
  LabelOptions labels = {.masks = config.has_mask_head(),
                         .tubes = TubeFrames(config) > 1};
  if (config.has_keypoint_head())
    labels.keypoints = LayoutOf(config.keypoint_head());
  return labels;
}

}  // namespace frcnn
