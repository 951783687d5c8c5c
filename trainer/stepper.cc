#include "frcnn/trainer/stepper.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/rows.h"

namespace frcnn {

Stepper::Stepper(Model& model, Solver& solver, Replicas& replicas, bool split)
    : model_(model), solver_(solver), accumulator_(model, replicas, split) {
  if (model.device() && !split) cache_.emplace(*model.device());
}

absl::StatusOr<Tensor> Stepper::Queue(std::span<const Minibatch> parts,
                                      const Tensor& schedule) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<LossTerm> terms,
                         accumulator_.Run(parts));
  FRCNN_ASSIGN_OR_RETURN(const Tensor norm,
                         solver_.Update(schedule[0], schedule[1], terms));
  std::vector<Tensor> figures = {norm.Reshaped({1, 1})};
  queued_ = true;
  names_.clear();
  for (const LossTerm& term : terms) {
    figures.push_back(term.value.Reshaped({1, 1}));
    names_.push_back(term.name);
  }
  return ConcatRows(figures);
}

absl::StatusOr<Tensor> Stepper::Run(std::span<const Minibatch> parts,
                                    const Tensor& schedule) {
  if (!cache_) {
    FRCNN_ASSIGN_OR_RETURN(const Tensor figures,
                           Queue(parts, schedule.To(model_.device())));
    return figures.ToHost();
  }
  Minibatch batch = parts[0];
  std::vector<Tensor> inputs = {schedule};
  for (const Tensor* tensor : batch.tensors()) inputs.push_back(*tensor);
  return cache_->Run(inputs, [&](std::span<const Tensor> copies) {
    Minibatch copy = batch;
    size_t next = 1;
    for (Tensor* tensor : copy.tensors()) *tensor = copies[next++];
    return Queue({&copy, 1}, copies[0]);
  });
}

absl::StatusOr<StepResult> Stepper::Take(std::span<const Minibatch> parts,
                                         int64_t step, double rate) {
  queued_ = false;
  FRCNN_ASSIGN_OR_RETURN(
      const Tensor figures,
      Run(parts, Tensor::Of<float>({2}, {static_cast<float>(step + 1),
                                         static_cast<float>(rate)})));
  const float* next = figures.data<float>();
  StepResult result = {.gradient_norm = *next++, .replayed = !queued_};
  for (const std::string& name : names_)
    result.terms.emplace_back(name, *next++);
  return result;
}

}  // namespace frcnn
