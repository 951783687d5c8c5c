// Reverse-mode differentiation. A layer that is given a tape records a step
// that carries its output's gradient back to its inputs and parameters:
//
//   Variable y = {Twice(x.value)};
//   if (tape && x.gradient) {
//     tape->Record(y, [to = x.gradient](const Tensor& gradient) {
//       return to->Add(Twice(gradient));
//     });
//   }
//
// A step keeps only the tensors that it captures, and only until it has run.

#ifndef FRCNN_MODELS_TAPE_H_
#define FRCNN_MODELS_TAPE_H_

#include <functional>
#include <initializer_list>
#include <memory>
#include <set>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "frcnn/base/profile.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// The sum of what a value's users have sent back so far.
class Gradient {
 public:
  explicit Gradient(Shape shape, DType dtype = DType::kFloat32,
                    Device* device = nullptr)
      : shape_(std::move(shape)), dtype_(dtype), device_(device) {}

  // A new one, of the shape, type and place of `value`.
  static std::shared_ptr<Gradient> For(const Tensor& value) {
    return std::make_shared<Gradient>(value.shape(), value.dtype(),
                                      value.device());
  }

  // May keep `term`, and later add to it in place. `term` has as many elements
  // as the value, in any shape.
  absl::Status Add(const Tensor& term);

  // The sum, for the caller to add to in place.
  const Tensor& Accumulator();

  // Hands over the sum, which is undefined if nothing was added.
  Tensor Take();

  // Returns a taken sum. `gated` says that it is zero wherever the value is not
  // positive, which spares a ReLU that made the value a pass over memory.
  void Restore(const Tensor& sum, bool gated);
  bool gated() const { return gated_; }

 private:
  Shape shape_;
  DType dtype_;
  Device* device_;
  Tensor sum_;
  bool gated_ = false;
};

struct Variable {
  Tensor value;
  // Null if no trained parameter lies behind the value.
  std::shared_ptr<Gradient> gradient;
  // Whether the value came straight from a ReLU.
  bool rectified = false;

  // The same variable, in another shape of the same size.
  Variable Reshaped(Shape shape) const {
    return {value.Reshaped(std::move(shape)), gradient, rectified};
  }
};

class Tape {
 public:
  // Gives `output` a gradient. Unless nothing is added to it, Backward carries
  // the sum through the ReLU of a rectified output, and passes it to `step`.
  // `parameters` are the parameters' gradients that `step` adds to. If one step
  // names a gradient, all that add to it must.
  void Record(Variable& output,
              absl::AnyInvocable<absl::Status(const Tensor&)> step,
              std::initializer_list<const Gradient*> parameters = {});

  // Runs the steps, last first, and empties the tape. `on_complete` is told of
  // each named gradient as soon as no step is left to add to it.
  absl::Status Backward(
      const std::function<void(const Gradient&)>& on_complete = nullptr);

 private:
  struct Step {
    std::shared_ptr<Gradient> gradient;
    // The output, if it is rectified.
    Tensor gate;
    absl::AnyInvocable<absl::Status(const Tensor&)> run;
    Profile::Place profiled;
    // The gradients that no earlier step names.
    std::vector<const Gradient*> completes;
  };

  std::vector<Step> steps_;
  std::set<const Gradient*> named_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_TAPE_H_
