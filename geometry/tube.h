// Arithmetic on one tube: an object's box in each frame of a clip. A plain box
// is a tube of one frame, and gives the same results as in box.h.

#ifndef FRCNN_GEOMETRY_TUBE_H_
#define FRCNN_GEOMETRY_TUBE_H_

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"

namespace frcnn {

// A view of `frames` boxes; there is at least one.
struct Tube {
  const Box* boxes;
  int frames;

  FRCNN_HOST_DEVICE const Box& operator[](int frame) const {
    return boxes[frame];
  }
};

// This and the next two are means over frames. Two tubes must be equally long.
FRCNN_HOST_DEVICE inline float Area(Tube tube) {
  float sum = 0;
  for (int t = 0; t < tube.frames; ++t) sum += tube[t].area();
  return sum / tube.frames;
}

FRCNN_HOST_DEVICE inline float Iou(Tube a, Tube b) {
  float sum = 0;
  for (int t = 0; t < a.frames; ++t) sum += Iou(a[t], b[t]);
  return sum / a.frames;
}

FRCNN_HOST_DEVICE inline float ShareInside(Tube tube, Tube region) {
  float sum = 0;
  for (int t = 0; t < tube.frames; ++t) sum += ShareInside(tube[t], region[t]);
  return sum / tube.frames;
}

// The smallest box around all frames.
FRCNN_HOST_DEVICE inline Box Hull(Tube tube) {
  Box hull = tube[0];
  for (int t = 1; t < tube.frames; ++t) hull = Hull(hull, tube[t]);
  return hull;
}

// Whether both sides reach `min_side` in some frame: an object may leave the
// picture during a clip.
FRCNN_HOST_DEVICE inline bool HasSides(Tube tube, float min_side) {
  for (int t = 0; t < tube.frames; ++t) {
    if (tube[t].width() >= min_side && tube[t].height() >= min_side)
      return true;
  }
  return false;
}

}  // namespace frcnn

#endif  // FRCNN_GEOMETRY_TUBE_H_
