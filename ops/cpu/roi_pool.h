// RoI max pooling in vectors, on all threads, for checked arguments.

#ifndef FRCNN_OPS_CPU_ROI_POOL_H_
#define FRCNN_OPS_CPU_ROI_POOL_H_

#include "absl/status/status.h"
#include "frcnn/ops/kernels/roi_pool.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn::cpu {

void RoiPool(const RoiPoolShape& shape, const Tensor& features,
             const Tensor& rois, const RoiPooled& pooled);

// An error if `argmax` points past the features.
absl::Status RoiPoolBackward(const Tensor& gradient, const Tensor& argmax,
                             bool channels_last,
                             const Tensor& feature_gradient);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_ROI_POOL_H_
