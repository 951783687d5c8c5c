#include "frcnn/models/draw_detections.h"

#include <map>
#include <string>
#include <vector>

#include "frcnn/data/draw.h"

namespace frcnn {

void DrawDetections(const ModelConfig& config,
                    std::span<const roidb::Object> objects, Pixels& pixels) {
  std::vector<std::string> classes = {"object"};
  if (config.has_box_head())
    classes.assign(config.classes().begin(), config.classes().end());
  std::map<std::vector<int>, std::vector<roidb::Object>> by_skeleton;
  for (const roidb::Object& object : objects) {
    std::vector<int> limbs;
    if (config.has_keypoint_head()) {
      const auto& ends =
          config.keypoint_head().skeletons(object.label() - 1).limbs();
      limbs.assign(ends.begin(), ends.end());
    }
    by_skeleton[limbs].push_back(object);
  }
  for (const auto& [limbs, group] : by_skeleton)
    DrawObjects(group, classes, pixels, limbs);
}

}  // namespace frcnn
