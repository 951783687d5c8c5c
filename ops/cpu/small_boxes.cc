#include "frcnn/ops/small_boxes.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "frcnn/base/status.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {

absl::Status DropSmallBoxes(float min_side, const Tensor& scales,
                            const Tensor& boxes, const Tensor& scores) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view, ViewBoxes({boxes}, "boxes"));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(scores, "scores", {view.images, view.capacity}));
  if (scales.defined()) {
    FRCNN_RETURN_IF_ERROR(RequireShape(scales, "scales", {view.images}));
  }
  for (int64_t n = 0; n < view.images; ++n) {
    const float side =
        min_side * (scales.defined() ? scales.data<float>()[n] : 1);
    for (int64_t i = 0; i < view.capacity; ++i) {
      if (HasSides(view.At(n, i), side)) continue;
      const int64_t row = n * view.capacity + i;
      scores.data<float>()[row] = NAN;
      std::fill_n(Quads<Box>(boxes) + row * view.frames, view.frames,
                  Box{NAN, NAN, NAN, NAN});
    }
  }
  return absl::OkStatus();
}

}  // namespace frcnn
