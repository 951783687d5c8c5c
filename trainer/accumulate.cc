#include "frcnn/trainer/accumulate.h"

#include <cmath>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/ops/elementwise.h"

namespace frcnn {

namespace {

// The denominators of a batch's losses, in the order in which the model asks.
struct Denominators {
  std::vector<float> assumed;
  std::vector<float> counted;
};

absl::StatusOr<std::vector<LossTerm>> RunParts(Model& model,
                                               std::span<const Minibatch> parts,
                                               Denominators& denominators) {
  for (Parameter& parameter : model.parameters()) parameter.gradient.Take();
  int64_t images = 0;
  for (const Minibatch& part : parts) images += part.images.dim(0);
  std::vector<LossTerm> totals;
  for (const Minibatch& part : parts) {
    size_t next = 0;
    const auto batch_total = [&](const Tensor& tensor) {
      // If the device has failed, it says so again at the end of the step.
      const float count =
          *tensor.ToHost().value_or(Tensor::Zeros({})).data<float>();
      if (next == denominators.assumed.size())
        denominators.assumed.push_back(
            std::round(count * images / part.images.dim(0)));
      if (next == denominators.counted.size())
        denominators.counted.push_back(0);
      denominators.counted[next] += count;
      return Tensor::Full({}, denominators.assumed[next++], tensor.device());
    };
    Objective objective(parts.size() > 1 ? Objective::BatchTotal(batch_total)
                                         : nullptr);
    FRCNN_RETURN_IF_ERROR(model.AddLosses(part, objective));
    FRCNN_RETURN_IF_ERROR(objective.tape()->Backward());
    if (totals.empty()) {
      totals = objective.terms();
    } else {
      for (size_t i = 0; i < totals.size(); ++i)
        FRCNN_RETURN_IF_ERROR(
            AddInto(objective.terms()[i].value, totals[i].value));
    }
  }
  return totals;
}

}  // namespace

absl::StatusOr<std::vector<LossTerm>> AccumulateGradients(
    Model& model, std::span<const Minibatch> parts) {
  // A loss divides by the samples of the whole batch, which are known only
  // after its last part. Images nearly always fill their quotas, so the first
  // part predicts the total; where it does not, the batch runs again with the
  // true one.
  Denominators denominators;
  absl::StatusOr<std::vector<LossTerm>> terms =
      RunParts(model, parts, denominators);
  if (!terms.ok() || denominators.assumed == denominators.counted) return terms;
  denominators.assumed = std::exchange(denominators.counted, {});
  return RunParts(model, parts, denominators);
}

}  // namespace frcnn
