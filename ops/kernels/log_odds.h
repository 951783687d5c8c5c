#ifndef FRCNN_OPS_KERNELS_LOG_ODDS_H_
#define FRCNN_OPS_KERNELS_LOG_ODDS_H_

#include <cstdint>

#include "frcnn/base/host_device.h"

namespace frcnn {

// An item is an element of `odds`. If `backward`, both arrays are gradients.
struct LogOddsKernel {
  float* logits;
  float* odds;
  int64_t pairs;
  bool backward;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    float* background = logits + item / pairs * pairs + item;
    float* foreground = background + pairs;
    if (backward) {
      *background -= odds[item];
      *foreground += odds[item];
    } else {
      odds[item] = *foreground - *background;
    }
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_LOG_ODDS_H_
