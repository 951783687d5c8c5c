#include "frcnn/ops/box_testing.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "frcnn/base/random.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {

Tensor RandomBoxes(Shape shape, const Box& image, float min_side,
                   float max_side, uint64_t seed) {
  Tensor boxes = Tensor::Empty(std::move(shape));
  for (int64_t i = 0; i < boxes.size() / 4; ++i) {
    const RandomKey key = RandomKey(seed).Fork(i);
    const auto side = [&](int draw) {
      return std::round(min_side *
                        std::pow(max_side / min_side, key.Uniform(draw)));
    };
    const float x =
        std::round(image.x1 + key.Uniform(0) * image.width() - side(2) / 2);
    const float y =
        std::round(image.y1 + key.Uniform(1) * image.height() - side(3) / 2);
    Quads<Box>(boxes)[i] = {x, y, x + side(2), y + side(3)};
  }
  return boxes;
}

Tensor BoxTensor(const std::vector<Box>& boxes) {
  Tensor tensor = Tensor::Empty({1, std::ssize(boxes), 4});
  std::ranges::copy(boxes, Quads<Box>(tensor));
  return tensor;
}

std::vector<Box> ToBoxes(const Tensor& boxes) {
  return {Quads<Box>(boxes), Quads<Box>(boxes) + boxes.size() / 4};
}

}  // namespace frcnn
