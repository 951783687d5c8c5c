// How unlike a detection is to what a track expects, from 0 to 1.

#ifndef FRCNN_TRACKING_COSTS_H_
#define FRCNN_TRACKING_COSTS_H_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "frcnn/data/roidb.pb.h"
#include "frcnn/geometry/box.h"
#include "frcnn/tracking/tracking.pb.h"

namespace frcnn {

// What the costs read of a detection.
struct Look {
  explicit Look(const roidb::Object& object);

  void Shift(float x, float y);

  int label = 0;
  Box box;
  // x, y, state for each.
  std::vector<float> keypoints;
  // Of length 1, unless all are 0.
  std::vector<float> appearance;
};

// The first of `categories` that has keypoints, or an empty one.
template <typename Categories>
const roidb::Category& PosedCategory(const Categories& categories) {
  const auto posed =
      std::ranges::find_if(categories, &roidb::Category::keypoint_names_size);
  return posed == categories.end() ? roidb::Category::default_instance()
                                   : *posed;
}

class LinkCost {
 public:
  // A head's length is the distance between the keypoints that `posed`
  // names "head_top" and "head_bottom", or else an eighth of the box's
  // diagonal.
  LinkCost(const TrackerOptions& options, const roidb::Category& posed);

  // Keypoints or features that differ in number are wholly unlike.
  double operator()(const Look& expected, const Look& found) const;

  // The least cost of two boxes that do not overlap.
  double apart() const { return box_weight_; }

 private:
  float HeadLength(const Look& look) const;
  double PoseCost(const Look& expected, const Look& found) const;

  // They sum to 1.
  double box_weight_;
  double pose_weight_;
  double appearance_weight_;
  std::optional<std::pair<size_t, size_t>> head_;
};

}  // namespace frcnn

#endif  // FRCNN_TRACKING_COSTS_H_
