// Losses over R rows, each returned with its gradient. `labels` is int32 [R],
// and a row with a negative label is ignored. The sum over rows is divided by
// `denominator`, a float scalar, or by 1 if that is smaller, so that no rows
// give a loss of 0.

#ifndef FRCNN_OPS_LOSS_H_
#define FRCNN_OPS_LOSS_H_

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct Loss {
  Tensor value;     // A scalar.
  Tensor gradient;  // Of the predictions.
};

// The number of rows that are not ignored, as a float scalar.
absl::StatusOr<Tensor> CountLabelled(const Tensor& labels);

// `logits` is [R, 1]. A positive label is true.
absl::StatusOr<Loss> SigmoidCrossEntropy(const Tensor& logits,
                                         const Tensor& labels,
                                         const Tensor& denominator);

// `logits` and `targets`, which are from 0 to 1, are [R, D]. A row's loss is
// the mean over its D values.
absl::StatusOr<Loss> SoftSigmoidCrossEntropy(const Tensor& logits,
                                             const Tensor& targets,
                                             const Tensor& labels,
                                             const Tensor& denominator);

// `logits` is [R, K]. A label of K or more makes the loss NaN.
absl::StatusOr<Loss> SoftmaxCrossEntropy(const Tensor& logits,
                                         const Tensor& labels,
                                         const Tensor& denominator);

// Each is optional, for all ones, and is [R, F]: it weighs each of F equal
// parts of a row, such as its frames or its single values.
struct SmoothL1Weights {
  Tensor inside;
  Tensor outside;
};

// The sum of outside * f(inside * (predictions - targets)), which are [R, D].
// f(x) is (sigma * x)^2 / 2 within 1 / sigma^2 of 0, and |x| - 1 / (2 *
// sigma^2) beyond. PyTorch's beta is 1 / sigma^2; an infinite sigma gives plain
// L1.
absl::StatusOr<Loss> SmoothL1(const Tensor& predictions, const Tensor& targets,
                              const SmoothL1Weights& weights, float sigma,
                              const Tensor& denominator);

}  // namespace frcnn

#endif  // FRCNN_OPS_LOSS_H_
