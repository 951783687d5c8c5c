// Nearest-neighbour resizing of each frame of [N, (T,) H, W, C]. N may be 0.

#ifndef FRCNN_OPS_UPSAMPLE_H_
#define FRCNN_OPS_UPSAMPLE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/base/host_device.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// The input position that an output position copies, along one axis.
FRCNN_HOST_DEVICE constexpr int64_t NearestSource(int64_t position,
                                                  int64_t input_length,
                                                  int64_t output_length) {
  return position * input_length / output_length;
}

absl::StatusOr<Tensor> Upsample(const Tensor& input, int64_t height,
                                int64_t width);

// Adds each output's gradient to that of the input which it copied.
absl::Status UpsampleBackward(const Tensor& output_gradient,
                              const Tensor& input_gradient);

}  // namespace frcnn

#endif  // FRCNN_OPS_UPSAMPLE_H_
