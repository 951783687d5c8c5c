#include "frcnn/data/transform.h"

#include <algorithm>

#include "frcnn/data/records.h"

namespace frcnn {
namespace {

// Mirroring and scaling commute, so one function serves both directions.
roidb::Box Map(const roidb::Box& box, ImageSize from, ImageSize to, bool flip) {
  const double x1 = flip ? from.width - box.x2() : box.x1();
  const double x2 = flip ? from.width - box.x1() : box.x2();
  return MakeBox(x1 * to.width / from.width, box.y1() * to.height / from.height,
                 x2 * to.width / from.width,
                 box.y2() * to.height / from.height);
}

}  // namespace

ImageSize ResizedSize(ImageSize size, int short_side, int max_long_side) {
  const double width = size.width;
  const double height = size.height;
  const double scale = std::min(short_side / std::min(width, height),
                                max_long_side / std::max(width, height));
  return {std::max(1, static_cast<int>(width * scale)),
          std::max(1, static_cast<int>(height * scale))};
}

roidb::Box ImageTransform::Apply(const roidb::Box& box) const {
  return Map(box, original, resized, flip);
}

roidb::Box ImageTransform::Invert(const roidb::Box& box) const {
  return Map(box, resized, original, flip);
}

}  // namespace frcnn
