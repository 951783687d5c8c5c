#include "frcnn/trainer/parallel/replicas.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <set>

#include "frcnn/base/status.h"

namespace frcnn {
namespace {

// Fewer would leave much to sum after the backward pass; many more would each
// pay the network's latency.
constexpr int64_t kLeastBuckets = 8;
constexpr int64_t kMostFloatsInBucket = 8 << 20;

int64_t TrainedFloats(const Parameter& parameter) {
  const Shape& shape = parameter.spec.shape;
  return std::reduce(shape.begin(), shape.end(),
                     int64_t{parameter.spec.trained}, std::multiplies<>());
}

}  // namespace

absl::Status CopyFromLeader(ProcessGroup& group,
                            std::span<const Tensor> tensors) {
  if (group.size() == 1) return absl::OkStatus();
  for (const Tensor& tensor : tensors) {
    FRCNN_ASSIGN_OR_RETURN(const Tensor on_host, tensor.ToHost());
    group.Broadcast(on_host.bytes());
    if (tensor.device() && !group.leads()) tensor.CopyFrom(on_host);
  }
  return absl::OkStatus();
}

absl::Status CopyFromLeader(ProcessGroup& group, const Parameters& parameters) {
  std::vector<Tensor> values;
  for (const Parameter& parameter : parameters)
    values.push_back(parameter.value);
  return CopyFromLeader(group, values);
}

Replicas::Replicas(ProcessGroup& group, Parameters& parameters, bool idle)
    : group_(&group), idle_(idle) {
  int64_t total = 0;
  for (const Parameter& parameter : parameters)
    total += TrainedFloats(parameter);
  const int64_t enough = std::min(total / kLeastBuckets, kMostFloatsInBucket);
  // Layers are declared in about the order in which they run.
  int64_t filled = enough;
  for (Parameter& parameter : std::views::reverse(parameters)) {
    if (!parameter.spec.trained) continue;
    if (filled >= enough) {
      buckets_.emplace_back();
      filled = 0;
    }
    buckets_.back().push_back(&parameter.gradient);
    filled += TrainedFloats(parameter);
  }
}

absl::StatusOr<Replicas> Replicas::Join(ProcessGroup& group,
                                        Parameters& parameters, bool idle) {
  Replicas replicas(group, parameters, idle);
  if (parameters.device() && group.size() > 1) {
    FRCNN_ASSIGN_OR_RETURN(
        replicas.devices_,
        Accelerator::Of(parameters.device()).Join(group.AsHosts()));
  }
  return replicas;
}

Tensor Replicas::Contribution(const Tensor& own) const {
  return idle_ ? Tensor::Zeros(own.shape(), own.dtype(), own.device())
               : own.Clone();
}

Tensor Replicas::Sum(const Tensor& own) {
  if (group_->size() == 1) return own;
  Tensor sum = Contribution(own);
  DeviceGroup& among = own.device() ? *devices_ : *group_;
  among.StartSum({&sum, 1});
  among.FinishSums();
  return sum;
}

void Replicas::StartSum(std::span<Gradient* const> bucket) {
  std::vector<Tensor> tensors;
  for (Gradient* gradient : bucket) {
    if (idle_) gradient->Take();
    tensors.push_back(gradient->Accumulator());
  }
  sums().StartSum(tensors);
}

absl::Status Replicas::BackwardAndSum(Tape& tape, std::span<LossTerm> terms) {
  if (group_->size() == 1) return tape.Backward();
  std::vector<Tensor> values;
  for (LossTerm& term : terms)
    values.push_back(term.value = Contribution(term.value));
  sums().StartSum(values);

  std::set<const Gradient*> complete;
  const auto is_complete = [&](const Gradient* gradient) {
    return complete.contains(gradient);
  };
  auto next = buckets_.begin();
  FRCNN_RETURN_IF_ERROR(tape.Backward([&](const Gradient& gradient) {
    complete.insert(&gradient);
    while (next != buckets_.end() && std::ranges::all_of(*next, is_complete))
      StartSum(*next++);
    if (!devices_) group_->AdvanceSums();
  }));
  while (next != buckets_.end()) StartSum(*next++);
  sums().FinishSums();
  return absl::OkStatus();
}

}  // namespace frcnn
