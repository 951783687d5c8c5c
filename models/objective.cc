#include "frcnn/models/objective.h"

#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/ops/elementwise.h"

namespace frcnn {

absl::StatusOr<Tensor> Objective::Denominator(const Tensor& labels) const {
  FRCNN_ASSIGN_OR_RETURN(const Tensor count, CountLabelled(labels));
  return batch_total_ ? batch_total_(count) : count;
}

absl::Status Objective::Add(std::string name, const Variable& predictions,
                            const Loss& loss) {
  terms_.push_back({std::move(name), loss.value});
  return predictions.gradient ? predictions.gradient->Add(loss.gradient)
                              : absl::OkStatus();
}

absl::Status Objective::AddBoxLoss(std::string name, const Variable& deltas,
                                   const BoxTargets& targets, float sigma,
                                   const Tensor& denominator) {
  const int64_t rows = targets.labels.size();
  FRCNN_REQUIRE(rows > 0 && deltas.value.size() == targets.deltas.size(),
                "the deltas do not fit their targets");
  const int64_t frames = targets.weights.size() / rows;
  Tensor divisor = denominator;
  if (frames > 1) {
    FRCNN_ASSIGN_OR_RETURN(divisor, Scaled(denominator, frames));
  }
  FRCNN_ASSIGN_OR_RETURN(
      const Loss loss,
      SmoothL1(deltas.value, targets.deltas.Reshaped(deltas.value.shape()),
               {.outside = targets.weights.Reshaped({rows, frames})}, sigma,
               divisor));
  return Add(std::move(name), deltas, loss);
}

}  // namespace frcnn
