#include "frcnn/data/proposals.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "frcnn/data/records.h"
#include "frcnn/geometry/box.h"

namespace frcnn {
namespace {

Box ToFloats(const roidb::Box& box) {
  return {static_cast<float>(box.x1()), static_cast<float>(box.y1()),
          static_cast<float>(box.x2()), static_cast<float>(box.y2())};
}

void AddCorners(const Box& box, roidb::Proposals& proposals) {
  for (const float corner : {box.x1, box.y1, box.x2, box.y2})
    proposals.add_boxes(corner);
}

void AddOverlap(const Box& box, const roidb::Image& image,
                roidb::Proposals& proposals) {
  float best = 0;
  int label = 0;
  for (const roidb::Object& object : image.objects()) {
    if (object.crowd() || object.difficult()) continue;
    if (const float iou = Iou(box, ToFloats(object.box())); iou > best) {
      best = iou;
      label = object.label();
    }
  }
  proposals.add_max_overlaps(best);
  proposals.add_max_labels(label);
}

}  // namespace

void AddProposal(const roidb::Object& found, roidb::Proposals& proposals) {
  AddCorners(ToFloats(found.box()), proposals);
  proposals.add_scores(found.score());
}

void SetProposals(std::span<const roidb::Object> found, roidb::Image& image) {
  image.clear_proposals();
  for (const roidb::Object& object : found)
    AddProposal(object, *image.mutable_proposals());
  PrepareProposals(image);
}

void PrepareProposals(roidb::Image& image) {
  const roidb::Proposals given = std::exchange(*image.mutable_proposals(), {});
  std::vector<int> order(given.boxes_size() / 4);
  std::iota(order.begin(), order.end(), 0);
  const bool scored = given.scores_size() == std::ssize(order);
  if (scored) {
    std::erase_if(order, [&](int i) { return std::isnan(given.scores(i)); });
    std::ranges::stable_sort(order, std::greater(),
                             [&](int i) { return given.scores(i); });
  }
  const Box bounds = ToFloats(MakeBox(0, 0, image.width(), image.height()));
  roidb::Proposals& kept = *image.mutable_proposals();
  for (const int i : order) {
    Box box{given.boxes(4 * i), given.boxes(4 * i + 1), given.boxes(4 * i + 2),
            given.boxes(4 * i + 3)};
    if (!bounds.empty()) box = Clip(box, bounds);
    if (box.empty()) continue;
    AddCorners(box, kept);
    if (scored) kept.add_scores(given.scores(i));
    AddOverlap(box, image, kept);
  }
}

}  // namespace frcnn
