#include "frcnn/ops/box_targets.h"

#include <cstdint>

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_targets_logic.h"
#include "frcnn/ops/internal/box_view.h"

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

  const int64_t rows = sample.indices.dim(1);
  BoxTargets targets{
      .indices = sample.indices,
      .boxes = Tensor::Empty(view.BoxShape(images, rows)),
      .labels = Tensor::Empty({images, rows}, DType::kInt32),
      .objects = Tensor::Empty({images, rows}, DType::kInt32),
      .deltas = Tensor::Empty(view.BoxShape(images, rows)),
      .weights = Tensor::Empty(view.FrameShape(images, rows)),
      .counts = sample.counts,
      .positive_counts = Tensor::Zeros({images}, DType::kInt32),
  };
  const BoxTargetsKernel kernel{
      .candidates = view,
      .objects = object_view,
      .coder = coder,
      .match_labels = matches.labels.data<int32_t>(),
      .match_objects = matches.objects.data<int32_t>(),
      .indices = sample.indices.data<int32_t>(),
      .rows_per_image = rows,
      .labels = targets.labels.data<int32_t>(),
      .matched_objects = targets.objects.data<int32_t>(),
      .boxes = Quads<Box>(targets.boxes),
      .deltas = Quads<Deltas>(targets.deltas),
      .weights = targets.weights.data<float>(),
  };
  int32_t* positive_counts = targets.positive_counts.data<int32_t>();
  for (int64_t row = 0; row < images * rows; ++row)
    positive_counts[row / rows] += kernel(row);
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
  for (int64_t n = 0; n < shape[0]; ++n) {
    const int32_t positives = targets.positive_counts.data<int32_t>()[n];
    if (positives == 0) continue;
    const float scale = share * targets.counts.data<int32_t>()[n] / positives;
    const Tensor weights = targets.weights[n];
    for (float& weight : weights.values<float>()) weight *= scale;
  }
  return absl::OkStatus();
}

}  // namespace frcnn
