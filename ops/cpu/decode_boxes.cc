#include "frcnn/ops/decode_boxes.h"

#include <cstdint>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {

absl::StatusOr<Tensor> DecodeBoxes(const Tensor& deltas,
                                   const Tensor& references,
                                   const Tensor& image_sizes,
                                   const BoxCoder& coder) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view,
                         ViewBoxes({references}, "references"));
  FRCNN_RETURN_IF_ERROR(RequireShape(deltas, "deltas", references.shape()));
  FRCNN_RETURN_IF_ERROR(RequireShape(image_sizes, "image_sizes",
                                     {view.images, 2}, DType::kInt32));
  Tensor boxes = Tensor::Empty(references.shape());
  const Deltas* from = Quads<Deltas>(deltas);
  Box* to = Quads<Box>(boxes);
  const int64_t per_image = view.capacity * view.frames;
  ParallelFor(view.images, [&](int64_t n) {
    const Box bounds = ImageBounds(image_sizes.data<int32_t>(), n);
    for (int64_t i = n * per_image; i < (n + 1) * per_image; ++i) {
      to[i] = Clip(coder.Decode(from[i], view.boxes[i]), bounds);
    }
  });
  return boxes;
}

}  // namespace frcnn
