#include "frcnn/tracking/costs.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "Eigen/Core"

namespace frcnn {
namespace {

Eigen::Map<const Eigen::VectorXf> AsVector(const std::vector<float>& values) {
  return {values.data(), std::ssize(values)};
}

double AppearanceCost(const Look& a, const Look& b) {
  if (a.appearance.size() != b.appearance.size()) return 1;
  return 1 - std::clamp(AsVector(a.appearance).dot(AsVector(b.appearance)), 0.f,
                        1.f);
}

bool Has(const Look& look, size_t keypoint) {
  return 3 * keypoint + 2 < look.keypoints.size() &&
         look.keypoints[3 * keypoint + 2] > 0;
}

float SquaredDistance(const Look& a, size_t i, const Look& b, size_t j) {
  const float dx = a.keypoints[3 * i] - b.keypoints[3 * j];
  const float dy = a.keypoints[3 * i + 1] - b.keypoints[3 * j + 1];
  return dx * dx + dy * dy;
}

}  // namespace

Look::Look(const roidb::Object& object)
    : label(object.label()),
      box(object.box().x1(), object.box().y1(), object.box().x2(),
          object.box().y2()),
      keypoints(object.keypoints().begin(), object.keypoints().end()),
      appearance(object.appearance().begin(), object.appearance().end()) {
  Eigen::Map<Eigen::VectorXf>(appearance.data(), std::ssize(appearance))
      .normalize();
}

void Look::Shift(float x, float y) {
  box = frcnn::Shift(box, x, y);
  for (size_t i = 0; i + 2 < keypoints.size(); i += 3) {
    keypoints[i] += x;
    keypoints[i + 1] += y;
  }
}

LinkCost::LinkCost(const TrackerOptions& options,
                   const roidb::Category& posed) {
  const double total = options.box_weight() + options.pose_weight() +
                       options.appearance_weight();
  box_weight_ = options.box_weight() / total;
  pose_weight_ = options.pose_weight() / total;
  appearance_weight_ = options.appearance_weight() / total;
  const auto& keypoint_names = posed.keypoint_names();
  const auto top = std::ranges::find(keypoint_names, "head_top");
  const auto bottom = std::ranges::find(keypoint_names, "head_bottom");
  if (top != keypoint_names.end() && bottom != keypoint_names.end()) {
    head_.emplace(top - keypoint_names.begin(),
                  bottom - keypoint_names.begin());
  }
}

double LinkCost::operator()(const Look& expected, const Look& found) const {
  double cost = box_weight_ * (1 - Iou(expected.box, found.box));
  if (pose_weight_ > 0) cost += pose_weight_ * PoseCost(expected, found);
  if (appearance_weight_ > 0)
    cost += appearance_weight_ * AppearanceCost(expected, found);
  return cost;
}

float LinkCost::HeadLength(const Look& look) const {
  if (head_ && Has(look, head_->first) && Has(look, head_->second))
    return std::sqrt(SquaredDistance(look, head_->first, look, head_->second));
  const Box& box = look.box;
  return std::sqrt(box.width() * box.width() + box.height() * box.height()) / 8;
}

double LinkCost::PoseCost(const Look& expected, const Look& found) const {
  if (expected.keypoints.size() != found.keypoints.size()) return 1;
  const float reach = 0.5f * (HeadLength(expected) + 1);
  double shared = 0, moved = 0;
  for (size_t k = 0; k < found.keypoints.size() / 3; ++k) {
    if (!Has(expected, k) || !Has(found, k)) continue;
    ++shared;
    moved += !(SquaredDistance(expected, k, found, k) < reach * reach);
  }
  return shared == 0 ? 1 : moved / shared;
}

}  // namespace frcnn
