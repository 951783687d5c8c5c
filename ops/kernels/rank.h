// The one order of scored items: by descending score, NaN last, then by index.

#ifndef FRCNN_OPS_KERNELS_RANK_H_
#define FRCNN_OPS_KERNELS_RANK_H_

#include <cstdint>
#include <cstring>

#include "frcnn/base/host_device.h"

namespace frcnn {

// Smaller is better, and no two indices tie.
FRCNN_HOST_DEVICE inline uint64_t Rank(float score, uint32_t index) {
  constexpr uint32_t kSign = 0x80000000;
  score += 0.0f;  // -0 becomes +0.
  uint32_t bits;
  std::memcpy(&bits, &score, sizeof(bits));
  const uint32_t descending = score != score ? ~0u
                              : bits < kSign ? bits ^ ~kSign
                                             : bits;
  return uint64_t{descending} << 32 | index;
}

FRCNN_HOST_DEVICE inline int32_t IndexOfRank(uint64_t rank) {
  return static_cast<int32_t>(rank);
}

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_RANK_H_
