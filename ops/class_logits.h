// A 1x1 convolution with one output for each of K classes, of which each region
// computes only its own. Time and memory do not grow with K.

#ifndef FRCNN_OPS_CLASS_LOGITS_H_
#define FRCNN_OPS_CLASS_LOGITS_H_

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct ClassLogitsInputs {
  // Activations [R, P, C]: P places of each region. R may be 0.
  Tensor features;
  // [K, C] and [K].
  Tensor weight;
  Tensor bias;
  // int32 [R]. A label outside [0, K) gives zeros, and passes no gradient.
  Tensor labels;
};

// Floats, [R, P].
absl::StatusOr<Tensor> ClassLogits(const ClassLogitsInputs& inputs);

struct ClassLogitsGradients {
  Tensor features;
  Tensor weight;
  Tensor bias;
};

absl::StatusOr<ClassLogitsGradients> ClassLogitsBackward(
    const Tensor& gradient, const ClassLogitsInputs& inputs);

}  // namespace frcnn

#endif  // FRCNN_OPS_CLASS_LOGITS_H_
