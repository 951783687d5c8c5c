// Nearest-neighbour resizing of each frame of [N, (T,) H, W, C]. N may be 0.

#ifndef FRCNN_OPS_UPSAMPLE_H_
#define FRCNN_OPS_UPSAMPLE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

absl::StatusOr<Tensor> Upsample(const Tensor& input, int64_t height,
                                int64_t width);

// Adds each output's gradient to that of the input which it copied.
absl::Status UpsampleBackward(const Tensor& output_gradient,
                              const Tensor& input_gradient);

}  // namespace frcnn

#endif  // FRCNN_OPS_UPSAMPLE_H_
