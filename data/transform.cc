#include "frcnn/data/transform.h"

#include <algorithm>
#include <cmath>

#include "frcnn/data/records.h"

namespace frcnn {
namespace {

roidb::Box Mirror(const roidb::Box& box, ImageSize size, bool flip) {
  if (!flip) return box;
  return MakeBox(size.width - box.x2(), box.y1(), size.width - box.x1(),
                 box.y2());
}

roidb::Box Scale(const roidb::Box& box, double scale) {
  return MakeBox(box.x1() * scale, box.y1() * scale, box.x2() * scale,
                 box.y2() * scale);
}

// Mirroring and stretching commute, so one function serves both directions.
roidb::Box Map(const roidb::Box& box, ImageSize from, ImageSize to, bool flip) {
  const roidb::Box mirrored = Mirror(box, from, flip);
  return MakeBox(mirrored.x1() * to.width / from.width,
                 mirrored.y1() * to.height / from.height,
                 mirrored.x2() * to.width / from.width,
                 mirrored.y2() * to.height / from.height);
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
  if (scale <= 0) return Map(box, original, resized, flip);
  return Scale(Mirror(box, original, flip), scale);
}

roidb::Box ImageTransform::Invert(const roidb::Box& box) const {
  if (scale <= 0) return Map(box, resized, original, flip);
  roidb::Box back = Scale(box, 1 / scale);
  back.set_x1(std::min<double>(back.x1(), original.width));
  back.set_y1(std::min<double>(back.y1(), original.height));
  back.set_x2(std::min<double>(back.x2(), original.width));
  back.set_y2(std::min<double>(back.y2(), original.height));
  return Mirror(back, original, flip);
}

ImageTransform ClassicTransform(ImageSize size, int short_side,
                                int max_long_side) {
  const double longest = std::max(size.width, size.height);
  double scale =
      static_cast<double>(short_side) / std::min(size.width, size.height);
  if (std::nearbyint(scale * longest) > max_long_side)
    scale = max_long_side / longest;
  const auto scaled = [&](int side) {
    return std::max(1, static_cast<int>(std::nearbyint(side * scale)));
  };
  return {.original = size,
          .resized = {scaled(size.width), scaled(size.height)},
          .scale = scale};
}

}  // namespace frcnn
