// A box as its difference from a reference box: what an R-CNN regresses.

#ifndef FRCNN_GEOMETRY_BOX_CODER_H_
#define FRCNN_GEOMETRY_BOX_CODER_H_

#include <cmath>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"

namespace frcnn {

// The centre's shift, in sides of the reference, and the logarithms of the
// sides' ratios. Laid out as four floats.
struct Deltas {
  float x = 0;
  float y = 0;
  float width = 0;
  float height = 0;
};

struct BoxCoder {
  // ln(1000 / 16): decoding enlarges a side by no more than 62.5 times.
  static constexpr float kMaxLogRatio = 4.135166556742356f;

  // What the deltas are multiplied by.
  float center_weight = 1;
  float size_weight = 1;

  // Neither box may be empty.
  FRCNN_HOST_DEVICE Deltas Encode(const Box& box, const Box& reference) const {
    const float width = reference.width();
    const float height = reference.height();
    return {center_weight *
                (Center(box.x1, box.x2) - Center(reference.x1, reference.x2)) /
                width,
            center_weight *
                (Center(box.y1, box.y2) - Center(reference.y1, reference.y2)) /
                height,
            size_weight * std::log(box.width() / width),
            size_weight * std::log(box.height() / height)};
  }

  // The inverse of Encode, up to kMaxLogRatio.
  FRCNN_HOST_DEVICE Box Decode(const Deltas& deltas,
                               const Box& reference) const {
    const float x = deltas.x / center_weight * reference.width() +
                    Center(reference.x1, reference.x2);
    const float y = deltas.y / center_weight * reference.height() +
                    Center(reference.y1, reference.y2);
    const float half_width = 0.5f * Ratio(deltas.width) * reference.width();
    const float half_height = 0.5f * Ratio(deltas.height) * reference.height();
    return {x - half_width, y - half_height, x + half_width, y + half_height};
  }

 private:
  FRCNN_HOST_DEVICE static float Center(float low, float high) {
    return low + 0.5f * (high - low);
  }
  FRCNN_HOST_DEVICE float Ratio(float delta) const {
    return std::exp(Lesser(delta / size_weight, kMaxLogRatio));
  }
};

// The usual weights of the second stage. The first stage's are BoxCoder{}.
inline constexpr BoxCoder kBoxHeadCoder{.center_weight = 10, .size_weight = 5};

}  // namespace frcnn

#endif  // FRCNN_GEOMETRY_BOX_CODER_H_
