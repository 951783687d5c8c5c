// One update of a model, wherever its parameters are.

#ifndef FRCNN_TRAINER_STEPPER_H_
#define FRCNN_TRAINER_STEPPER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/models/model.h"
#include "frcnn/sampling/minibatch.h"
#include "frcnn/tensor/step_cache.h"
#include "frcnn/trainer/accumulate.h"
#include "frcnn/trainer/solver.h"

namespace frcnn {

struct StepResult {
  std::vector<std::pair<std::string, double>> terms;
  // Unless this is finite, nothing was changed.
  double gradient_norm = 0;
  bool replayed = false;
};

class Stepper {
 public:
  // All three must outlive it, and their tensors must not be replaced after
  // the first step. `split` is BatchShare's.
  Stepper(Model& model, Solver& solver, Replicas& replicas, bool split);

  // Takes step `step`, from 0, on this process's `parts` of the batch. On a
  // device, unless `split`, it is queued without waiting, and is soon a replay.
  absl::StatusOr<StepResult> Take(std::span<const Minibatch> parts,
                                  int64_t step, double rate);

 private:
  // [1, 1 + terms]: the gradient's norm, and the losses.
  absl::StatusOr<Tensor> Queue(std::span<const Minibatch> parts,
                               const Tensor& schedule);
  absl::StatusOr<Tensor> Run(std::span<const Minibatch> parts,
                             const Tensor& schedule);

  Model& model_;
  Solver& solver_;
  Accumulator accumulator_;
  std::optional<StepCache> cache_;
  // A replay does not name its terms again.
  std::vector<std::string> names_;
  // Whether Queue has run in this step.
  bool queued_ = false;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_STEPPER_H_
