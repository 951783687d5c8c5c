#ifndef FRCNN_OPS_DROPOUT_H_
#define FRCNN_OPS_DROPOUT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/base/host_device.h"
#include "frcnn/base/random.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct DropoutOptions {
  // The chance that a value becomes 0, below 1. The others grow to keep the
  // mean.
  float rate = 0.5f;
  // Gives each layer its own draws.
  uint64_t layer = 0;

  // What value `index` of an image is multiplied by.
  FRCNN_HOST_DEVICE float Factor(RandomKey image, int64_t index) const {
    return image.Fork(Purpose::kDropout).Fork(layer).Uniform(index) < rate
               ? 0
               : 1 / (1 - rate);
  }
};

// `random_keys` is uint64 [N], and `input` has equally many values for each of
// the N images, in order. The same call on a gradient is the backward pass.
absl::StatusOr<Tensor> Dropout(const Tensor& input, const Tensor& random_keys,
                               const DropoutOptions& options);

}  // namespace frcnn

#endif  // FRCNN_OPS_DROPOUT_H_
