#include "frcnn/ops/detections.h"

#include <cmath>

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/detections.h"
#include "frcnn/ops/launch.h"
#include "frcnn/ops/nms.h"
#include "frcnn/ops/rows.h"

namespace frcnn {
namespace {

// Probabilities sum to 1, so few classes of one region can pass `min_score`.
int64_t MostPassingClasses(int64_t classes, double min_score) {
  return min_score * (classes - 1) <= 1
             ? classes - 1
             : static_cast<int64_t>(std::ceil(1 / min_score));
}

}  // namespace

absl::StatusOr<DetectionSets> SelectDetections(
    const Tensor& logits, const Tensor& deltas, const BoxSets& rois,
    const Tensor& image_sizes, const SelectDetectionsOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view, ViewBoxes(rois, "rois"));
  const int64_t rows = view.images * view.capacity;
  FRCNN_RETURN_IF_ERROR(RequireShape(logits, "logits", {rows, kAnyLength}));
  const int64_t classes = logits.dim(1);
  FRCNN_REQUIRE(classes > 0, "logits must include the background class");
  FRCNN_RETURN_IF_ERROR(
      RequireShape(deltas, "deltas", {rows, classes * view.frames * 4}));
  FRCNN_RETURN_IF_ERROR(RequireShape(image_sizes, "image_sizes",
                                     {view.images, 2}, DType::kInt32));
  FRCNN_REQUIRE(options.min_score >= 0 && options.min_score <= 1,
                "min_score must be from 0 to 1, not ", options.min_score);

  FRCNN_ASSIGN_OR_RETURN(
      Device * device, CommonDevice({logits, deltas, rois.boxes, image_sizes}));

  const int64_t slots = MostPassingClasses(classes, options.min_score);
  const Tensor boxes =
      logits.NewEmpty(view.BoxShape(view.images, view.capacity * slots));
  const Tensor scores = logits.NewEmpty({view.images, view.capacity * slots});
  const Tensor labels = Tensor::Empty(scores.shape(), DType::kInt32, device);
  const CandidateDetectionsKernel kernel{
      .rois = view,
      .options = options,
      .logits = logits.address<float>(),
      .deltas = Quads<Deltas>(deltas),
      .image_sizes = image_sizes.address<int32_t>(),
      .classes = classes,
      .slots = slots,
      .boxes = Quads<Box>(boxes),
      .scores = scores.address<float>(),
      .labels = labels.address<int32_t>(),
  };
  Launch(device, kernel, rows);

  const NmsOptions nms{.max_iou = options.nms_iou,
                       .max_kept = options.max_detections,
                       .min_side = options.min_side};
  FRCNN_ASSIGN_OR_RETURN(const Selection kept,
                         Nms({boxes}, scores, labels, nms));
  DetectionSets detections{.counts = kept.counts};
  FRCNN_ASSIGN_OR_RETURN(detections.boxes, GatherRows(boxes, kept.indices));
  FRCNN_ASSIGN_OR_RETURN(detections.labels, GatherRows(labels, kept.indices));
  FRCNN_ASSIGN_OR_RETURN(detections.scores, GatherRows(scores, kept.indices));
  return detections;
}

}  // namespace frcnn
