// Arithmetic on one box. Corners are continuous: the top-left pixel of an
// image is the box {0, 0, 1, 1}.

#ifndef FRCNN_GEOMETRY_BOX_H_
#define FRCNN_GEOMETRY_BOX_H_

#include "frcnn/base/host_device.h"

namespace frcnn {

// Laid out as four floats, like the last axis of a tensor of boxes.
struct Box {
  float x1 = 0;
  float y1 = 0;
  float x2 = 0;
  float y2 = 0;

  FRCNN_HOST_DEVICE float width() const { return x2 - x1; }
  FRCNN_HOST_DEVICE float height() const { return y2 - y1; }
  FRCNN_HOST_DEVICE float area() const { return width() * height(); }
  // Also true if the box is inverted or has a NaN.
  FRCNN_HOST_DEVICE bool empty() const {
    return !(width() > 0 && height() > 0);
  }

  bool operator==(const Box&) const = default;
};

// Like std::min and std::max, but for devices too. If either is NaN, they give
// `a`.
FRCNN_HOST_DEVICE inline float Lesser(float a, float b) {
  return b < a ? b : a;
}
FRCNN_HOST_DEVICE inline float Greater(float a, float b) {
  return b > a ? b : a;
}

// The area that `a` and `b` share.
FRCNN_HOST_DEVICE inline float Intersection(const Box& a, const Box& b) {
  return Greater(Lesser(a.x2, b.x2) - Greater(a.x1, b.x1), 0) *
         Greater(Lesser(a.y2, b.y2) - Greater(a.y1, b.y1), 0);
}

// Intersection over union; 0 if either box is empty.
FRCNN_HOST_DEVICE inline float Iou(const Box& a, const Box& b) {
  const float shared = Intersection(a, b);
  return Greater(0, shared / (a.area() + b.area() - shared));
}

// The share of `box` that lies inside `region`; 0 if either is empty.
FRCNN_HOST_DEVICE inline float ShareInside(const Box& box, const Box& region) {
  return region.empty() ? 0
                        : Greater(0, Intersection(box, region) / box.area());
}

FRCNN_HOST_DEVICE inline Box Shift(const Box& box, float x, float y) {
  return {box.x1 + x, box.y1 + y, box.x2 + x, box.y2 + y};
}

// The original R-CNNs' boxes are inclusive: their corners are the indices of
// the first and last pixels, so that a width is x2 - x1 + 1.
FRCNN_HOST_DEVICE inline Box FromInclusive(const Box& box) {
  return {box.x1, box.y1, box.x2 + 1, box.y2 + 1};
}
FRCNN_HOST_DEVICE inline Box ToInclusive(const Box& box) {
  return {box.x1, box.y1, box.x2 - 1, box.y2 - 1};
}

// The smallest box around both.
FRCNN_HOST_DEVICE inline Box Hull(const Box& a, const Box& b) {
  return {Lesser(a.x1, b.x1), Lesser(a.y1, b.y1), Greater(a.x2, b.x2),
          Greater(a.y2, b.y2)};
}

// `box` with each corner moved to the nearest point of `bounds`.
FRCNN_HOST_DEVICE inline Box Clip(const Box& box, const Box& bounds) {
  return {Lesser(Greater(box.x1, bounds.x1), bounds.x2),
          Lesser(Greater(box.y1, bounds.y1), bounds.y2),
          Lesser(Greater(box.x2, bounds.x1), bounds.x2),
          Lesser(Greater(box.y2, bounds.y1), bounds.y2)};
}

// Edges may touch.
FRCNN_HOST_DEVICE inline bool Contains(const Box& outer, const Box& inner) {
  return inner.x1 >= outer.x1 && inner.y1 >= outer.y1 && inner.x2 <= outer.x2 &&
         inner.y2 <= outer.y2;
}

}  // namespace frcnn

#endif  // FRCNN_GEOMETRY_BOX_H_
