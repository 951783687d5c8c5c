#ifndef FRCNN_TRAINER_ACCUMULATE_H_
#define FRCNN_TRAINER_ACCUMULATE_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/models/model.h"
#include "frcnn/models/objective.h"
#include "frcnn/sampling/minibatch.h"
#include "frcnn/trainer/parallel/replicas.h"

namespace frcnn {

// Computes the gradient of a batch that is spread over passes and processes.
// How it is spread changes only the rounding.
class Accumulator {
 public:
  // Both must outlive it. `split` is BatchShare's; if so, the host waits for a
  // device to count samples.
  Accumulator(Model& model, Replicas& replicas, bool split)
      : model_(model), replicas_(replicas), split_(split) {}

  // Sets the gradients of the model's parameters to those of the whole batch's
  // loss, and returns its terms. This process's share is given in `parts`, of
  // which one at a time has its activations in memory.
  absl::StatusOr<std::vector<LossTerm>> Run(std::span<const Minibatch> parts);

 private:
  class Denominators;

  absl::StatusOr<std::vector<LossTerm>> RunSplit(
      std::span<const Minibatch> parts);
  // Runs all but the backward pass of the last part, which it returns.
  absl::StatusOr<Objective> RunUpToLast(std::span<const Minibatch> parts,
                                        Denominators& denominators,
                                        std::vector<LossTerm>& terms);

  Model& model_;
  Replicas& replicas_;
  const bool split_;
  // Whether the last batch's first parts foretold the samples of the others.
  bool predictable_ = true;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_ACCUMULATE_H_
