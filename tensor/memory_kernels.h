// The kernels that a Device itself launches.

#ifndef FRCNN_TENSOR_MEMORY_KERNELS_H_
#define FRCNN_TENSOR_MEMORY_KERNELS_H_

#include <cstdint>

#include "frcnn/base/host_device.h"

namespace frcnn {

// Repeats an element of `size` bytes: 1, 2, 4 or 8.
struct FillKernel {
  void* to;
  uint64_t element;
  int size;

  FRCNN_HOST_DEVICE void operator()(int64_t i) const {
    if (size == 1) static_cast<uint8_t*>(to)[i] = element;
    if (size == 2) static_cast<uint16_t*>(to)[i] = element;
    if (size == 4) static_cast<uint32_t*>(to)[i] = element;
    if (size == 8) static_cast<uint64_t*>(to)[i] = element;
  }
};

// Carries its bytes with it, so that a recording keeps them.
struct WriteKernel {
  static constexpr int64_t kCapacity = 1024;

  uint8_t* to;
  uint8_t bytes[kCapacity];

  FRCNN_HOST_DEVICE void operator()(int64_t i) const { to[i] = bytes[i]; }
};

}  // namespace frcnn

#endif  // FRCNN_TENSOR_MEMORY_KERNELS_H_
