#include "frcnn/ops/normalize_deltas.h"

#include <cmath>
#include <cstdint>

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {
namespace {

// Returns K.
absl::StatusOr<int64_t> CheckStatistics(const DeltaStatistics& statistics) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(statistics.means, "means", {kAnyLength, 4}));
  FRCNN_RETURN_IF_ERROR(RequireShape(statistics.deviations, "deviations",
                                     statistics.means.shape()));
  FRCNN_REQUIRE(statistics.means.dim(0) > 0, "the statistics have no class");
  for (const float deviation : statistics.deviations.values<float>()) {
    FRCNN_REQUIRE(deviation > 0 && std::isfinite(deviation),
                  "deviations must be positive, not ", deviation);
  }
  return statistics.means.dim(0);
}

}  // namespace

absl::StatusOr<Tensor> NormalizeDeltas(const BoxTargets& targets,
                                       const DeltaStatistics& statistics) {
  FRCNN_ASSIGN_OR_RETURN(const int64_t classes, CheckStatistics(statistics));
  FRCNN_ASSIGN_OR_RETURN(const BoxView view,
                         ViewBoxes({targets.deltas}, "deltas"));
  FRCNN_RETURN_IF_ERROR(RequireShape(
      targets.labels, "labels", {view.images, view.capacity}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(RequireShape(
      targets.weights, "weights", view.FrameShape(view.images, view.capacity)));
  Tensor result = Tensor::Zeros(targets.deltas.shape());
  for (int64_t box = 0; box < targets.weights.size(); ++box) {
    const int64_t label = targets.labels.data<int32_t>()[box / view.frames];
    if (label <= 0 || targets.weights.data<float>()[box] == 0) continue;
    FRCNN_REQUIRE(label < classes, "a target has the label ", label,
                  ", but the statistics end at ", classes - 1);
    for (int j = 0; j < 4; ++j) {
      result.data<float>()[4 * box + j] =
          (targets.deltas.data<float>()[4 * box + j] -
           statistics.means.data<float>()[4 * label + j]) /
          statistics.deviations.data<float>()[4 * label + j];
    }
  }
  return result;
}

absl::StatusOr<Tensor> DenormalizeDeltas(const Tensor& deltas,
                                         const DeltaStatistics& statistics) {
  FRCNN_ASSIGN_OR_RETURN(const int64_t classes, CheckStatistics(statistics));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(deltas, "deltas", {kAnyLength, kAnyLength}));
  FRCNN_REQUIRE(deltas.dim(1) % (4 * classes) == 0, "deltas ",
                ToString(deltas.shape()), " do not suit statistics of ",
                classes, " classes");
  const int64_t per_class = deltas.dim(1) / classes;
  const float* means = statistics.means.data<float>();
  const float* deviations = statistics.deviations.data<float>();
  Tensor result = Tensor::Empty(deltas.shape());
  const float* from = deltas.data<float>();
  float* to = result.data<float>();
  for (int64_t row = 0; row < deltas.dim(0); ++row) {
    for (int64_t k = 0; k < classes; ++k) {
      for (int64_t j = 0; j < per_class; ++j)
        *to++ = *from++ * deviations[4 * k + j % 4] + means[4 * k + j % 4];
    }
  }
  return result;
}

}  // namespace frcnn
