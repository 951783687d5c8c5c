#include "frcnn/ops/normalize_deltas.h"

#include <cmath>
#include <cstdint>

#include "frcnn/base/status.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/boxes.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

// Returns K.
absl::StatusOr<int64_t> CheckStatistics(const DeltaStatistics& statistics) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(statistics.means, "means", {kAnyLength, 4}));
  FRCNN_RETURN_IF_ERROR(RequireShape(statistics.deviations, "deviations",
                                     statistics.means.shape()));
  FRCNN_REQUIRE(statistics.means.dim(0) > 0, "the statistics have no class");
  FRCNN_REQUIRE(!statistics.means.device() && !statistics.deviations.device(),
                "the statistics must be on the host");
  for (const float deviation : statistics.deviations.values<float>()) {
    FRCNN_REQUIRE(deviation > 0 && std::isfinite(deviation),
                  "deviations must be positive, not ", deviation);
  }
  return statistics.means.dim(0);
}

// `labels` and `weights` are as in DeltaStatisticsKernel.
absl::StatusOr<Tensor> Apply(const DeltaStatistics& statistics,
                             const Tensor& deltas, int64_t frames,
                             const Tensor& labels = {},
                             const Tensor& weights = {}) {
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({deltas, labels, weights}));
  const Tensor means = statistics.means.To(device);
  const Tensor deviations = statistics.deviations.To(device);
  Tensor result = deltas.NewEmpty(deltas.shape());
  Launch(device,
         DeltaStatisticsKernel{
             means.address<float>(), deviations.address<float>(), means.dim(0),
             frames, labels.address<int32_t>(), weights.address<float>(),
             deltas.address<float>(), result.address<float>()},
         result.size());
  return result;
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
  FRCNN_RETURN_IF_ERROR(
      RequireIndices(targets.labels, "targets.labels", classes));
  return Apply(statistics, targets.deltas, view.frames, targets.labels,
               targets.weights);
}

absl::StatusOr<Tensor> DenormalizeDeltas(const Tensor& deltas,
                                         const DeltaStatistics& statistics) {
  FRCNN_ASSIGN_OR_RETURN(const int64_t classes, CheckStatistics(statistics));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(deltas, "deltas", {kAnyLength, kAnyLength}));
  FRCNN_REQUIRE(deltas.dim(1) % (4 * classes) == 0, "deltas ",
                ToString(deltas.shape()), " do not suit statistics of ",
                classes, " classes");
  return Apply(statistics, deltas, deltas.dim(1) / (4 * classes));
}

}  // namespace frcnn
