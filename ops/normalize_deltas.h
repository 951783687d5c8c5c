// Standardises regression targets class by class, as Fast R-CNN does.

#ifndef FRCNN_OPS_NORMALIZE_DELTAS_H_
#define FRCNN_OPS_NORMALIZE_DELTAS_H_

#include "absl/status/statusor.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Both are [K, 4] and on the host, where row 0 is the background's.
struct DeltaStatistics {
  Tensor means;
  // Positive.
  Tensor deviations;
};

// `targets.deltas` as (delta - mean) / deviation of each row's class. They stay
// 0 where the weight is.
absl::StatusOr<Tensor> NormalizeDeltas(const BoxTargets& targets,
                                       const DeltaStatistics& statistics);

// The inverse, on a head's outputs for all classes: [R, K * T * 4].
absl::StatusOr<Tensor> DenormalizeDeltas(const Tensor& deltas,
                                         const DeltaStatistics& statistics);

}  // namespace frcnn

#endif  // FRCNN_OPS_NORMALIZE_DELTAS_H_
