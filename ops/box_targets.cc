#include "frcnn/ops/box_targets.h"

#include <cstdint>

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/box_targets.h"
#include "frcnn/ops/launch.h"

namespace frcnn {

absl::StatusOr<BoxTargets> MakeBoxTargets(const BoxSets& candidates,
                                          const Objects& objects,
                                          const Matches& matches,
                                          const Selection& sample,
                                          const BoxCoder& coder) {
  FRCNN_ASSIGN_OR_RETURN(const ObjectView object_view, ViewObjects(objects));
  FRCNN_ASSIGN_OR_RETURN(const BoxView view,
                         ViewCandidates(candidates, object_view));
  const int64_t images = object_view.images;
  FRCNN_RETURN_IF_ERROR(RequireShape(matches.labels, "matches.labels",
                                     {images, view.capacity}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(RequireShape(matches.objects, "matches.objects",
                                     {images, view.capacity}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(RequireShape(sample.indices, "sample.indices",
                                     {images, kAnyLength}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(sample.counts, "sample.counts", {images}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(
      RequireIndices(sample.indices, "the sample", view.capacity));

  FRCNN_ASSIGN_OR_RETURN(
      Device * device,
      CommonDevice({candidates.boxes, objects.boxes, matches.labels,
                    matches.objects, sample.indices, sample.counts}));

  const int64_t rows = sample.indices.dim(1);
  BoxTargets targets{
      .indices = sample.indices,
      .boxes = candidates.boxes.NewEmpty(view.BoxShape(images, rows)),
      .labels = sample.indices.NewEmpty({images, rows}),
      .objects = sample.indices.NewEmpty({images, rows}),
      .deltas = candidates.boxes.NewEmpty(view.BoxShape(images, rows)),
      .weights = candidates.boxes.NewEmpty(view.FrameShape(images, rows)),
      .counts = sample.counts,
      .positive_counts = Tensor::Zeros({images}, DType::kInt32, device),
  };
  const BoxTargetsKernel kernel{
      .candidates = view,
      .objects = object_view,
      .coder = coder,
      .match_labels = matches.labels.address<int32_t>(),
      .match_objects = matches.objects.address<int32_t>(),
      .indices = sample.indices.address<int32_t>(),
      .rows_per_image = rows,
      .labels = targets.labels.address<int32_t>(),
      .matched_objects = targets.objects.address<int32_t>(),
      .boxes = Quads<Box>(targets.boxes),
      .deltas = Quads<Deltas>(targets.deltas),
      .weights = targets.weights.address<float>(),
      .positive_counts = targets.positive_counts.address<int32_t>(),
  };
  Launch(device, kernel, images * rows);
  return targets;
}

absl::Status ScalePositiveWeights(const BoxTargets& targets, float share) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(targets.counts, "counts", {kAnyLength}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(RequireShape(targets.positive_counts, "positive_counts",
                                     targets.counts.shape(), DType::kInt32));
  Shape shape(targets.weights.rank() == 3 ? 3 : 2, kAnyLength);
  shape[0] = targets.counts.size();
  FRCNN_RETURN_IF_ERROR(RequireShape(targets.weights, "weights", shape));
  FRCNN_ASSIGN_OR_RETURN(
      Device * device,
      CommonDevice({targets.counts, targets.positive_counts, targets.weights}));
  if (shape[0] == 0) return absl::OkStatus();
  Launch(device,
         PositiveWeightsKernel{share, targets.counts.address<int32_t>(),
                               targets.positive_counts.address<int32_t>(),
                               targets.weights.size() / shape[0],
                               targets.weights.address<float>()},
         targets.weights.size());
  return absl::OkStatus();
}

}  // namespace frcnn
