#include "frcnn/trainer/report/pairing.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "frcnn/geometry/matching/touching.h"

namespace frcnn {
namespace {

constexpr float kNearIou = 0.1;

template <typename Objects>
std::vector<Box> BoxesOf(const Objects& objects) {
  std::vector<Box> boxes;
  for (const roidb::Object& object : objects) boxes.push_back(BoxOf(object));
  return boxes;
}

bool HoldsCentre(const roidb::Polygon& region, const Box& box) {
  const double x = (box.x1 + box.x2) / 2;
  const double y = (box.y1 + box.y2) / 2;
  const auto& p = region.points();
  bool inside = false;
  for (int i = 0, j = p.size() / 2 * 2 - 2; i + 1 < p.size(); j = i, i += 2) {
    if ((p[i + 1] > y) != (p[j + 1] > y) &&
        x < p[i] + (p[j] - p[i]) * (y - p[i + 1]) / (p[j + 1] - p[i + 1]))
      inside = !inside;
  }
  return inside;
}

// What one detection lies on.
struct Surroundings {
  // The IoU and index of each object that counts, the greatest first.
  std::vector<std::pair<float, int>> objects;
  bool ignorable = false;
};

std::vector<Surroundings> Survey(const roidb::Image& truth,
                                 std::span<const roidb::Object> found) {
  const std::vector<Box> boxes = BoxesOf(found);
  const std::vector<Box> true_boxes = BoxesOf(truth.objects());
  std::vector<Surroundings> all(found.size());
  ForEachTouchingPair(boxes, true_boxes, [&](int i, int j) {
    const roidb::Object& object = truth.objects(j);
    const float overlap = object.crowd() ? ShareInside(boxes[i], true_boxes[j])
                                         : Iou(boxes[i], true_boxes[j]);
    if (Counts(object)) {
      if (overlap >= kNearIou) all[i].objects.emplace_back(overlap, j);
    } else if (overlap >= kPairingIou && object.label() == found[i].label()) {
      all[i].ignorable = true;
    }
  });
  for (size_t i = 0; i < all.size(); ++i) {
    std::ranges::sort(all[i].objects, std::greater<>());
    for (const roidb::Polygon& region : truth.ignore_regions())
      all[i].ignorable |= HoldsCentre(region, boxes[i]);
  }
  return all;
}

}  // namespace

Box BoxOf(const roidb::Object& object) {
  const roidb::Box& box = object.box();
  return {static_cast<float>(box.x1()), static_cast<float>(box.y1()),
          static_cast<float>(box.x2()), static_cast<float>(box.y2())};
}

std::vector<Verdict> Judge(const roidb::Image& truth,
                           std::span<const roidb::Object> found,
                           double threshold) {
  const std::vector<Surroundings> around = Survey(truth, found);
  std::vector<int> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(),
                           [&](int i) { return found[i].score(); });

  std::vector<Verdict> verdicts(found.size());
  std::vector<bool> taken(truth.objects_size());
  // Gives `kind` to each detection still without one that has such an object.
  const auto assign = [&](Verdict::Kind kind, float least_iou, auto suits) {
    for (const int i : order) {
      for (const auto& [iou, j] : around[i].objects) {
        if (verdicts[i].kind != Verdict::kBackground || iou < least_iou) break;
        if (!suits(truth.objects(j).label() == found[i].label(), taken[j]))
          continue;
        verdicts[i] = {kind, j};
        if (kind != Verdict::kMisplaced) taken[j] = true;
      }
    }
  };
  const auto ignore = [&](auto condition) {
    for (const int i : order) {
      if (verdicts[i].kind == Verdict::kBackground && condition(i))
        verdicts[i].kind = Verdict::kIgnored;
    }
  };
  ignore([&](int i) { return found[i].score() < threshold; });
  assign(Verdict::kCorrect, kPairingIou,
         [](bool same_class, bool busy) { return same_class && !busy; });
  ignore([&](int i) { return around[i].ignorable; });
  assign(Verdict::kWrongClass, kPairingIou,
         [](bool /*same_class*/, bool busy) { return !busy; });
  assign(Verdict::kDuplicate, kPairingIou,
         [](bool /*same_class*/, bool busy) { return busy; });
  assign(Verdict::kMisplaced, kNearIou,
         [](bool same_class, bool /*busy*/) { return same_class; });
  return verdicts;
}

}  // namespace frcnn
