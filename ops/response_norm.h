// Local response normalisation across the channels of [..., C], as in AlexNet:
// y = x / (k + alpha * mean of x * x over `size` neighbouring channels)^beta,
// where channels past the ends count as 0.

#ifndef FRCNN_OPS_RESPONSE_NORM_H_
#define FRCNN_OPS_RESPONSE_NORM_H_

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// The defaults are VGG_CNN_M's.
struct ResponseNormOptions {
  int size = 5;  // Odd.
  float alpha = 0.0005f;
  float beta = 0.75f;
  float k = 2;
};

absl::StatusOr<Tensor> ResponseNorm(const Tensor& input,
                                    const ResponseNormOptions& options);

// Adds the input's gradient to `input_gradient`.
absl::Status ResponseNormBackward(const Tensor& output_gradient,
                                  const Tensor& input,
                                  const ResponseNormOptions& options,
                                  const Tensor& input_gradient);

}  // namespace frcnn

#endif  // FRCNN_OPS_RESPONSE_NORM_H_
