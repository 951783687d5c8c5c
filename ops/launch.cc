#include "frcnn/ops/launch.h"

#include "frcnn/base/status.h"

namespace frcnn {

int PackWidth(int64_t length, std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    if (reinterpret_cast<uintptr_t>(tensor.address()) % 16 != 0) return 1;
  }
  return length % Pack::kWidth == 0 ? Pack::kWidth : 1;
}

Activations ViewActivations(const Tensor& tensor, int width) {
  return {.data = tensor.address(),
          .halves = tensor.dtype() == DType::kBFloat16,
          .wide = width == Pack::kWidth};
}

MapView ViewMap(const Tensor& map, int width) {
  return {.values = ViewActivations(map, width),
          .height = static_cast<int>(map.dim(-3)),
          .width = static_cast<int>(map.dim(-2)),
          .packs = static_cast<int>(map.dim(-1) / width)};
}

absl::StatusOr<PyramidView> ViewPyramid(std::span<const Tensor> levels,
                                        int width) {
  FRCNN_REQUIRE(levels.size() <= PyramidView::kMaxLevels,
                "a pyramid may have at most ", PyramidView::kMaxLevels,
                " levels");
  PyramidView view;
  for (const Tensor& level : levels)
    view.levels[view.count++] = ViewMap(level, width);
  return view;
}

}  // namespace frcnn
