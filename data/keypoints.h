// Small operations on keypoints and their names.

#ifndef FRCNN_DATA_KEYPOINTS_H_
#define FRCNN_DATA_KEYPOINTS_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Element k is the keypoint that k becomes in a mirrored image. Two names pair
// up if they differ only in a word for the side: "left_ear", "EarLeft",
// "leftear", "L_ear", "LEar", "earL", "ear.l" and so on. Unset if no two do, or
// if a "left" or "right" lacks its twin: such data must not be flipped.
std::optional<std::vector<int>> FlipPermutation(
    std::span<const std::string> names);

// The number of keypoints that pycocotools takes `object` to have labelled.
int CountLabelledKeypoints(const roidb::Object& object);

// The smallest box around the keypoints, or an empty one if there are none.
roidb::Box KeypointExtent(const roidb::Object& object, bool labelled_only);

}  // namespace frcnn

#endif  // FRCNN_DATA_KEYPOINTS_H_
