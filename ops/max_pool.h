// Max pooling within each frame of [N, (T,) H, W, C]. N may be 0.

#ifndef FRCNN_OPS_MAX_POOL_H_
#define FRCNN_OPS_MAX_POOL_H_

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Each length becomes (length + 2 * padding - size) / stride + 1. Padding is
// never the maximum.
struct PoolWindow {
  int size = 2;
  int stride = 2;
  int padding = 0;
  // Rounds that division up, as Caffe does, if the last window then still
  // starts before the map's end.
  bool round_up = false;
};

absl::StatusOr<Tensor> MaxPool(const Tensor& input, const PoolWindow& window);

// Adds each output's gradient to `input_gradient`, at the first maximum of its
// window in row-major order.
absl::Status MaxPoolBackward(const Tensor& output_gradient, const Tensor& input,
                             const PoolWindow& window,
                             const Tensor& input_gradient);

}  // namespace frcnn

#endif  // FRCNN_OPS_MAX_POOL_H_
