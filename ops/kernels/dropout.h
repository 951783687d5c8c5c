#ifndef FRCNN_OPS_KERNELS_DROPOUT_H_
#define FRCNN_OPS_KERNELS_DROPOUT_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/base/random.h"
#include "frcnn/ops/dropout.h"
#include "frcnn/ops/kernels/activations.h"

namespace frcnn {

// An item is an element.
struct DropoutKernel {
  DropoutOptions options;
  const uint64_t* random_keys;
  int64_t per_image;
  Activations input;
  Activations output;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const RandomKey key(random_keys[item / per_image]);
    output.Set(item, input.Get(item) * options.Factor(key, item % per_image));
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_DROPOUT_H_
