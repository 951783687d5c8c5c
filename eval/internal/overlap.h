// Box arithmetic in double precision: an IoU rounded to a float can fall on the
// other side of a threshold from the reference scorers'.

#ifndef FRCNN_EVAL_INTERNAL_OVERLAP_H_
#define FRCNN_EVAL_INTERNAL_OVERLAP_H_

#include <algorithm>

#include "frcnn/data/roidb.pb.h"

namespace frcnn::eval_internal {

inline double BoxArea(const roidb::Object& object) {
  const roidb::Box& box = object.box();
  return (box.x2() - box.x1()) * (box.y2() - box.y1());
}

// What COCO's size ranges go by.
inline double AreaOf(const roidb::Object& object) {
  return object.has_area() ? object.area() : BoxArea(object);
}

// The IoU or, if `truth` is a crowd, the share of `detection` that is inside
// it.
inline double BoxOverlap(const roidb::Object& detection,
                         const roidb::Object& truth) {
  const roidb::Box& a = detection.box();
  const roidb::Box& b = truth.box();
  const double width = std::min(a.x2(), b.x2()) - std::max(a.x1(), b.x1());
  const double height = std::min(a.y2(), b.y2()) - std::max(a.y1(), b.y1());
  if (width <= 0 || height <= 0) return 0;
  const double shared = width * height;
  return shared / (truth.crowd()
                       ? BoxArea(detection)
                       : BoxArea(detection) + BoxArea(truth) - shared);
}

}  // namespace frcnn::eval_internal

#endif  // FRCNN_EVAL_INTERNAL_OVERLAP_H_
