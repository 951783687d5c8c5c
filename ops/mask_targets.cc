#include "frcnn/ops/mask_targets.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/mask_targets.h"
#include "frcnn/ops/launch.h"

namespace frcnn {

absl::StatusOr<MaskTargets> MakeMaskTargets(const BoxTargets& rois,
                                            int64_t rows,
                                            const ObjectMasks& masks,
                                            const Tensor& image_sizes,
                                            const MaskTargetOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(
      const ForegroundView regions,
      ViewForeground(rois, rows, masks.spans, "the objects' masks", {2},
                     DType::kInt32));
  const int64_t images = regions.rois.images;
  FRCNN_RETURN_IF_ERROR(RequireShape(masks.changes, "the masks' changes",
                                     {images, kAnyLength}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(RequireShape(masks.windows, "the masks' windows",
                                     {images, MaskWindow::kFields},
                                     DType::kInt32));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(image_sizes, "image_sizes", {images, 2}, DType::kInt32));
  FRCNN_REQUIRE(options.size > 0 && options.size <= 1024,
                "a mask's size must be from 1 to 1024");
  FRCNN_ASSIGN_OR_RETURN(
      Device * device,
      CommonDevice({rois.boxes, masks.changes, masks.windows, image_sizes}));
  MaskTargets targets = {
      rois.boxes.NewEmpty({images * rows, regions.rois.frames,
                           int64_t{options.size} * options.size}),
      image_sizes.NewEmpty({images * rows, regions.rois.frames})};
  Launch(device,
         MaskTargetsKernel{.regions = regions,
                           .changes = masks.changes.address<int32_t>(),
                           .changes_per_image = masks.changes.dim(1),
                           .spans = masks.spans.address<int32_t>(),
                           .windows = reinterpret_cast<const MaskWindow*>(
                               masks.windows.address<int32_t>()),
                           .image_sizes = image_sizes.address<int32_t>(),
                           .options = options,
                           .values = targets.values.address<float>(),
                           .labels = targets.labels.address<int32_t>()},
         targets.values.size());
  return targets;
}

}  // namespace frcnn
