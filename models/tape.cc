#include "frcnn/models/tape.h"

#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/ops/elementwise.h"

namespace frcnn {

absl::Status Gradient::Add(const Tensor& term) {
  gated_ = false;
  if (sum_.defined()) return AddInto(term.Reshaped(shape_), sum_);
  FRCNN_ASSIGN_OR_RETURN(sum_, Convert(term.Reshaped(shape_), dtype_));
  return absl::OkStatus();
}

const Tensor& Gradient::Accumulator() {
  gated_ = false;
  if (!sum_.defined()) sum_ = Tensor::Zeros(shape_, dtype_, device_);
  return sum_;
}

Tensor Gradient::Take() { return std::exchange(sum_, {}); }

void Gradient::Restore(const Tensor& sum, bool gated) {
  sum_ = sum.Reshaped(shape_);
  gated_ = gated;
}

void Tape::Record(Variable& output,
                  absl::AnyInvocable<absl::Status(const Tensor&)> step,
                  std::initializer_list<const Gradient*> parameters) {
  output.gradient = Gradient::For(output.value);
  steps_.push_back({output.gradient, output.rectified ? output.value : Tensor(),
                    std::move(step), Profile::BackwardOfPresent()});
  for (const Gradient* gradient : parameters) {
    if (named_.insert(gradient).second)
      steps_.back().completes.push_back(gradient);
  }
}

absl::Status Tape::Backward(
    const std::function<void(const Gradient&)>& on_complete) {
  named_.clear();
  while (!steps_.empty()) {
    Step step = std::move(steps_.back());
    steps_.pop_back();
    const ProfiledPart profiled(step.profiled);
    if (const Tensor gradient = step.gradient->Take(); gradient.defined()) {
      if (step.gate.defined() && !step.gradient->gated()) {
        FRCNN_RETURN_IF_ERROR(ReluBackward(step.gate, gradient));
      }
      step.gate = {};
      FRCNN_RETURN_IF_ERROR(step.run(gradient));
    }
    if (!on_complete) continue;
    for (const Gradient* gradient : step.completes) on_complete(*gradient);
  }
  return absl::OkStatus();
}

}  // namespace frcnn
