#include "frcnn/ops/match.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/match.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/match.h"
#include "frcnn/tensor/device.h"

namespace frcnn {

absl::StatusOr<Matches> Match(const BoxSets& candidates, const Objects& objects,
                              const MatchOptions& options,
                              const Tensor& image_sizes) {
  FRCNN_ASSIGN_OR_RETURN(const ObjectView object_view, ViewObjects(objects));
  FRCNN_ASSIGN_OR_RETURN(const BoxView view,
                         ViewCandidates(candidates, object_view));
  const int64_t images = object_view.images;
  if (image_sizes.defined()) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(image_sizes, "image_sizes", {images, 2}, DType::kInt32));
  }
  FRCNN_REQUIRE(
      0 < options.negative_iou &&
          options.negative_iou <= options.positive_iou &&
          options.positive_iou <= 1,
      "IoU thresholds must satisfy 0 < negative <= positive <= 1, but are ",
      options.negative_iou, " and ", options.positive_iou);
  FRCNN_REQUIRE(options.min_negative_iou >= 0 &&
                    options.min_negative_iou <= options.negative_iou,
                "the lowest IoU of the background must be from 0 to ",
                options.negative_iou, ", not ", options.min_negative_iou);

  FRCNN_ASSIGN_OR_RETURN(
      Device * device,
      CommonDevice({candidates.boxes, objects.boxes, image_sizes}));

  const Shape shape = {images, view.capacity};
  Matches matches{Tensor::Empty(shape, DType::kInt32, device),
                  Tensor::Empty(shape, DType::kInt32, device)};
  const MatchProblem problem = {view,
                                object_view,
                                image_sizes.address<int32_t>(),
                                options,
                                matches.labels.address<int32_t>(),
                                matches.objects.address<int32_t>()};
  if (!device) {
    cpu::Match(problem);
    return matches;
  }
  Tensor object_ious;
  if (options.keep_best_candidates) {
    object_ious =
        Tensor::Zeros({images, object_view.capacity}, DType::kFloat32, device);
    device->Launch(BestObjectKernel{problem, object_ious.address<float>()},
                   matches.labels.size());
  }
  device->Launch(MatchLabelKernel{problem, object_ious.address<float>()},
                 matches.labels.size());
  return matches;
}

}  // namespace frcnn
