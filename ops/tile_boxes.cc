#include "frcnn/ops/tile_boxes.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/boxes.h"
#include "frcnn/ops/launch.h"

namespace frcnn {

absl::Status TileBoxes(const Tensor& cell, float stride_y, float stride_x,
                       const Tensor& grid) {
  FRCNN_RETURN_IF_ERROR(RequireShape(cell, "cell", {kAnyLength, 4}));
  FRCNN_RETURN_IF_ERROR(RequireShape(
      grid, "grid", {kAnyLength, kAnyLength, cell.dim(0), kAnyLength, 4}));
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({cell, grid}));
  Launch(device,
         TileBoxesKernel{.cell = Quads<Box>(cell),
                         .per_cell = cell.dim(0),
                         .frames = grid.dim(3),
                         .width = grid.dim(1),
                         .stride_y = stride_y,
                         .stride_x = stride_x,
                         .grid = Quads<Box>(grid)},
         grid.dim(0) * grid.dim(1));
  return absl::OkStatus();
}

}  // namespace frcnn
