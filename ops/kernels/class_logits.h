#ifndef FRCNN_OPS_KERNELS_CLASS_LOGITS_H_
#define FRCNN_OPS_KERNELS_CLASS_LOGITS_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/kernels/activations.h"

namespace frcnn {

struct ClassLogitsProblem {
  Activations features;
  Activations weight;
  const float* bias;
  const int32_t* labels;
  int64_t classes;
  int64_t places;
  int64_t packs;

  // -1 for none.
  FRCNN_HOST_DEVICE int32_t Label(int64_t region) const {
    return labels[region] < classes && labels[region] >= 0 ? labels[region]
                                                           : -1;
  }
};

// An item is a logit.
struct ClassLogitsKernel : ClassLogitsProblem {
  static constexpr int64_t kGrain = 1024;

  float* logits;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int32_t label = Label(item / places);
    logits[item] = 0;
    if (label < 0) return;
    Pack sums;
    for (int64_t i = 0; i < packs; ++i) {
      const Pack x = features.Load(item * packs + i);
      const Pack w = weight.Load(label * packs + i);
      sums = sums + Pack::Of([&](int lane) { return x[lane] * w[lane]; });
    }
    float sum = bias[label];
    FRCNN_UNROLL
    for (int lane = 0; lane < Pack::kWidth; ++lane) sum += sums[lane];
    logits[item] = sum;
  }
};

// An item is one pack of channels, at a run of places of one region. It leaves
// its share of the weight's gradient, and of the bias's.
struct ClassLogitsBackwardKernel : ClassLogitsProblem {
  static constexpr int64_t kGrain = 256;
  static constexpr int64_t kRun = 56;

  const float* gradient;
  int64_t runs_per_region;
  Activations feature_gradient;
  Activations weight_shares;
  float* bias_shares;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t run = item / packs;
    const int64_t pack = item % packs;
    const int64_t region = run / runs_per_region;
    const int32_t label = Label(region);
    const Pack w = label < 0 ? Pack() : weight.Load(label * packs + pack);
    const int64_t first = run % runs_per_region * kRun;
    Pack weight_share;
    float bias_share = 0;
    for (int64_t p = first; p < first + kRun && p < places; ++p) {
      const int64_t place = region * places + p;
      const float g = gradient[place];
      feature_gradient.Store(place * packs + pack, w * g);
      weight_share = weight_share + features.Load(place * packs + pack) * g;
      bias_share += g;
    }
    weight_shares.Store(item, weight_share);
    if (pack == 0) bias_shares[run] = bias_share;
  }
};

// Sums `shares`, [R, runs, columns], by class. An item is an element of `sums`.
struct SumByClassKernel {
  static constexpr int64_t kGrain = 256;

  const float* shares;
  const int32_t* labels;
  int64_t regions;
  int64_t runs;
  int64_t columns;
  float* sums;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t label = item / columns;
    const float* column = shares + item % columns;
    float sum = 0;
    for (int64_t r = 0; r < regions; ++r) {
      if (labels[r] != label) continue;
      for (int64_t run = 0; run < runs; ++run)
        sum += column[(r * runs + run) * columns];
    }
    sums[item] = sum;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_CLASS_LOGITS_H_
