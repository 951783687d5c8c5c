// Each loss on one row, for every device. These return the row's loss and write
// its gradient times `scale`.

#ifndef FRCNN_OPS_LOSS_LOGIC_H_
#define FRCNN_OPS_LOSS_LOGIC_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"

namespace frcnn::logic {

FRCNN_HOST_DEVICE inline float SigmoidCrossEntropy(float logit, bool truth,
                                                   float scale,
                                                   float* gradient) {
  const float wrongness = truth ? -logit : logit;
  *gradient = (truth ? -scale : scale) / (1 + std::exp(-wrongness));
  return (wrongness < 0 ? 0 : wrongness) +
         std::log1p(std::exp(-std::abs(wrongness)));
}

FRCNN_HOST_DEVICE inline float SoftmaxCrossEntropy(const float* logits,
                                                   int64_t classes,
                                                   int32_t label, float scale,
                                                   float* gradient) {
  if (label >= classes) return NAN;
  float largest = logits[0];
  for (int64_t k = 1; k < classes; ++k)
    largest = logits[k] > largest ? logits[k] : largest;
  float sum = 0;
  for (int64_t k = 0; k < classes; ++k) {
    gradient[k] = std::exp(logits[k] - largest);
    sum += gradient[k];
  }
  for (int64_t k = 0; k < classes; ++k)
    gradient[k] = scale * (gradient[k] / sum - (k == label ? 1.f : 0.f));
  return std::log(sum) - (logits[label] - largest);
}

FRCNN_HOST_DEVICE inline float SmoothL1(float error, float beta, float scale,
                                        float* gradient) {
  if (std::abs(error) < beta) {
    *gradient = scale * error / beta;
    return error * error / (2 * beta);
  }
  *gradient = error == 0 ? 0 : error > 0 ? scale : -scale;
  return std::abs(error) - beta / 2;
}

}  // namespace frcnn::logic

#endif  // FRCNN_OPS_LOSS_LOGIC_H_
