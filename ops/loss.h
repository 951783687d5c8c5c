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

// `logits` is [R, K]. A label of K or more makes the loss NaN.
absl::StatusOr<Loss> SoftmaxCrossEntropy(const Tensor& logits,
                                         const Tensor& labels,
                                         const Tensor& denominator);

// Of predictions - targets, both [R, D], in rows with a positive label:
// x * x / (2 * beta) within `beta` of 0, and |x| - beta / 2 beyond. `weights`,
// optional and [R, F], weighs each of F equal parts of a row, such as frames.
absl::StatusOr<Loss> SmoothL1(const Tensor& predictions, const Tensor& targets,
                              const Tensor& weights, float beta,
                              const Tensor& labels, const Tensor& denominator);

}  // namespace frcnn

#endif  // FRCNN_OPS_LOSS_H_
