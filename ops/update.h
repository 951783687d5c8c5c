// A solver's update of the parameters, in one pass over memory. What changes
// from step to step arrives in tensors, so that a device need not wait for the
// host.

#ifndef FRCNN_OPS_UPDATE_H_
#define FRCNN_OPS_UPDATE_H_

#include <array>
#include <span>

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// The L2 norm of all `gradients` together, as a scalar; not finite if one of
// them, or of the scalar `losses`, is not.
absl::StatusOr<Tensor> GradientNorm(std::span<const Tensor> gradients,
                                    std::span<const Tensor> losses);

struct UpdateStep {
  Tensor rate;    // A float scalar.
  Tensor number;  // A float scalar: 1 for the first update.
  // From GradientNorm. Unless it is finite, an update changes nothing.
  Tensor gradient_norm;
  // If positive, gradients are scaled down to this norm where they pass it.
  float max_gradient_norm = 0;
};

// All tensors have the weight's shape.
struct Updated {
  Tensor weight;
  Tensor gradient;
  // The rule's running means: one or two.
  std::array<Tensor, 2> means;
  // Multiplies the step's rate.
  float rate_factor = 1;
};

struct SgdRule {
  float momentum = 0.9f;
  float weight_decay = 0;
};

// As PyTorch's SGD: velocity = momentum * velocity + gradient + decay * weight,
// and then weight -= rate * velocity. The one mean is the velocity.
absl::Status SgdUpdate(const SgdRule& rule, const UpdateStep& step,
                       std::span<const Updated> parameters);

struct AdamWRule {
  float beta1 = 0.9f;
  float beta2 = 0.999f;
  float epsilon = 1e-8f;
  float weight_decay = 0;
};

// As PyTorch's AdamW, with its running means of the gradient and of its square.
absl::Status AdamWUpdate(const AdamWRule& rule, const UpdateStep& step,
                         std::span<const Updated> parameters);

}  // namespace frcnn

#endif  // FRCNN_OPS_UPDATE_H_
