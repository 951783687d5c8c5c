#ifndef FRCNN_OPS_KERNELS_TOP_K_H_
#define FRCNN_OPS_KERNELS_TOP_K_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/kernels/rank.h"

namespace frcnn {

struct ScoreKey {
  static constexpr int kBits = 32;

  const float* scores;
  int64_t length;

  FRCNN_HOST_DEVICE uint64_t operator()(int64_t n, int32_t i) const {
    return Rank(scores[n * length + i], 0) >> 32;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_TOP_K_H_
