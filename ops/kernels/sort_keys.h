#ifndef FRCNN_OPS_KERNELS_SORT_KEYS_H_
#define FRCNN_OPS_KERNELS_SORT_KEYS_H_

#include <cstdint>

#include "frcnn/base/host_device.h"

namespace frcnn {

// What SortRows sorts. `key(image, candidate)` has `Key::kBits` bits.
template <typename Key>
struct SortKeysKernel {
  Key key;
  int64_t length;
  uint64_t* keys;
  int32_t* indices;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t image = item / length;
    const auto candidate = static_cast<int32_t>(item % length);
    keys[item] =
        static_cast<uint64_t>(image) << Key::kBits | key(image, candidate);
    indices[item] = candidate;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_SORT_KEYS_H_
