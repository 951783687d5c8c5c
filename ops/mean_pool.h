// The mean over all positions: from [N, (T,) H, W, C] to [N, C]. N may be 0.

#ifndef FRCNN_OPS_MEAN_POOL_H_
#define FRCNN_OPS_MEAN_POOL_H_

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

absl::StatusOr<Tensor> MeanPool(const Tensor& input);

// Adds the input's gradient to `input_gradient`.
absl::Status MeanPoolBackward(const Tensor& output_gradient,
                              const Tensor& input_gradient);

}  // namespace frcnn

#endif  // FRCNN_OPS_MEAN_POOL_H_
