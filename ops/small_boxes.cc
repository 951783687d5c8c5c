#include "frcnn/ops/small_boxes.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/boxes.h"
#include "frcnn/ops/launch.h"

namespace frcnn {

absl::Status DropSmallBoxes(float min_side, const Tensor& scales,
                            const Tensor& boxes, const Tensor& scores) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view, ViewBoxes({boxes}, "boxes"));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(scores, "scores", {view.images, view.capacity}));
  if (scales.defined()) {
    FRCNN_RETURN_IF_ERROR(RequireShape(scales, "scales", {view.images}));
  }
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({scales, boxes, scores}));
  Launch(device,
         DropSmallBoxesKernel{min_side, scales.address<float>(), view.capacity,
                              view.frames, Quads<Box>(boxes),
                              scores.address<float>()},
         scores.size());
  return absl::OkStatus();
}

}  // namespace frcnn
