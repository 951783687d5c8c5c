#include "frcnn/ops/tile_boxes.h"

#include <cstdint>
#include <span>

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {

absl::Status TileBoxes(const Tensor& cell, float stride_y, float stride_x,
                       const Tensor& grid) {
  FRCNN_RETURN_IF_ERROR(RequireShape(cell, "cell", {kAnyLength, 4}));
  FRCNN_RETURN_IF_ERROR(RequireShape(
      grid, "grid", {kAnyLength, kAnyLength, cell.dim(0), kAnyLength, 4}));
  const std::span<const Box> boxes(Quads<Box>(cell), cell.dim(0));
  const int64_t width = grid.dim(1);
  const int64_t frames = grid.dim(3);
  Box* to = Quads<Box>(grid);
  for (int64_t y = 0; y < grid.dim(0); ++y) {
    for (int64_t x = 0; x < width; ++x) {
      for (const Box& box : boxes) {
        for (int64_t t = 0; t < frames; ++t)
          *to++ = Shift(box, x * stride_x, y * stride_y);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace frcnn
