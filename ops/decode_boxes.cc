#include "frcnn/ops/decode_boxes.h"

#include <cstdint>

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/boxes.h"
#include "frcnn/ops/launch.h"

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
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({deltas, references, image_sizes}));
  Tensor boxes = references.NewEmpty(references.shape());
  Launch(device,
         DecodeBoxesKernel{view, coder, Quads<Deltas>(deltas),
                           image_sizes.address<int32_t>(), Quads<Box>(boxes)},
         boxes.size() / 4);
  return boxes;
}

}  // namespace frcnn
