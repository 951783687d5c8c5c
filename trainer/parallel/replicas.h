// Keeps the copies of one model, in a group's processes, equal.

#ifndef FRCNN_TRAINER_PARALLEL_REPLICAS_H_
#define FRCNN_TRAINER_PARALLEL_REPLICAS_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/models/objective.h"
#include "frcnn/models/parameters.h"
#include "frcnn/trainer/parallel/process_group.h"

namespace frcnn {

// Overwrites `tensors`, wherever they are, with the leader's.
absl::Status CopyFromLeader(ProcessGroup& group,
                            std::span<const Tensor> tensors);
absl::Status CopyFromLeader(ProcessGroup& group, const Parameters& parameters);

// Sums over the group what its copies compute. On a device that is only queued,
// so it may be part of a recorded step.
class Replicas {
 public:
  // Both must outlive it, and the parameters stay where they are. An `idle`
  // process adds zeros to every sum.
  static absl::StatusOr<Replicas> Join(ProcessGroup& group,
                                       Parameters& parameters,
                                       bool idle = false);

  ProcessGroup& group() const { return *group_; }

  // Of a float tensor, on the host or where the parameters are.
  Tensor Sum(const Tensor& own);

  // Runs `tape` backward, and replaces the trained parameters' gradients and
  // the values of `terms` by their sums. The gradients go in a few buckets,
  // each as soon as it is complete, while the layers below it still compute.
  absl::Status BackwardAndSum(Tape& tape, std::span<LossTerm> terms);

 private:
  Replicas(ProcessGroup& group, Parameters& parameters, bool idle);

  DeviceGroup& sums() const { return devices_ ? *devices_ : *group_; }
  Tensor Contribution(const Tensor& own) const;
  void StartSum(std::span<Gradient* const> bucket);

  ProcessGroup* group_;
  // Null on the host.
  std::unique_ptr<DeviceGroup> devices_;
  bool idle_;
  // All processes start them in this order.
  std::vector<std::vector<Gradient*>> buckets_;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_PARALLEL_REPLICAS_H_
