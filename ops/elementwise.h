// Passes over activations of any shape, empty ones included.

#ifndef FRCNN_OPS_ELEMENTWISE_H_
#define FRCNN_OPS_ELEMENTWISE_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// `input` itself if it has that type already.
absl::StatusOr<Tensor> Convert(const Tensor& input, DType type);

// A copy of `input`, times `factor`.
absl::StatusOr<Tensor> Scaled(const Tensor& input, float factor);

// Adds `bias`, [C], to `input`, [..., C], and then applies any ReLU. The result
// is `input` itself, changed, unless that must become `floats`.
absl::StatusOr<Tensor> AddBias(const Tensor& input, const Tensor& bias,
                               bool relu, bool floats);

// sum += term. The shapes are equal.
absl::Status AddInto(const Tensor& term, const Tensor& sum);

// Carries `gradient`, in place, back through the ReLU that gave `output`.
absl::Status ReluBackward(const Tensor& output, const Tensor& gradient);

// [..., C] summed to floats, [C], in an order that depends on the shape alone:
// the gradient of a bias.
absl::StatusOr<Tensor> SumPerChannel(const Tensor& input);

struct Affine {
  Tensor scale;
  Tensor shift;
};

// A frozen batch norm as x * scale + shift. All tensors have one shape.
absl::StatusOr<Affine> FoldBatchNorm(const Tensor& weight, const Tensor& bias,
                                     const Tensor& mean, const Tensor& variance,
                                     float epsilon);

}  // namespace frcnn

#endif  // FRCNN_OPS_ELEMENTWISE_H_
