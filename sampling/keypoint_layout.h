// Gives each keypoint of each class a heatmap. Keypoints of the same name share
// one, so classes may have the same keypoints, different ones or none.

#ifndef FRCNN_SAMPLING_KEYPOINT_LAYOUT_H_
#define FRCNN_SAMPLING_KEYPOINT_LAYOUT_H_

#include <span>
#include <string>
#include <vector>

namespace frcnn {

struct KeypointLayout {
  // Element c - 1 of `names_by_class` names the keypoints of class c.
  static KeypointLayout Of(
      std::span<const std::vector<std::string>> names_by_class);

  // Of the K heatmaps.
  std::vector<std::string> names;
  // Keypoint k of class c has the heatmap maps[c - 1][k], or in a mirrored
  // image, mirrored_maps[c - 1][k].
  std::vector<std::vector<int>> maps;
  std::vector<std::vector<int>> mirrored_maps;
  // False if some class has keypoints but no pairs of left and right ones. It
  // is then unknown what a mirror does to them.
  bool mirrors = true;
};

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_KEYPOINT_LAYOUT_H_
