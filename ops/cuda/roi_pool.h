// RoI max pooling on a CUDA device; ../roi_pool.h has the rules and the shapes.
//
// All pointers are to device memory. The functions check their arguments, queue
// a kernel on `stream`, and return without waiting for it.

#ifndef FRCNN_OPS_CUDA_ROI_POOL_H_
#define FRCNN_OPS_CUDA_ROI_POOL_H_

#include <cuda_runtime_api.h>

#include <cstdint>

#include "absl/status/status.h"
#include "frcnn/ops/roi_pool.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct CudaRoiPoolBuffers {
  const float* features = nullptr;
  // Four axes, in the options' feature_layout.
  Shape feature_shape;
  // [roi_count, 5].
  const float* rois = nullptr;
  int64_t roi_count = 0;

  float* values = nullptr;
  // May be null without `keep_argmax`.
  int32_t* argmax = nullptr;
  // One flag, for the caller to clear and to read. It becomes 1 if a batch
  // index is no image's; that region then has only empty bins.
  int32_t* bad_index = nullptr;
};

absl::Status CudaRoiPool(const CudaRoiPoolBuffers& buffers,
                         const RoiPoolOptions& options, cudaStream_t stream);

// Adds to `feature_gradient`. `gradient` and `argmax` have `size` elements. The
// additions are atomic and in no fixed order, so the last bits may vary.
absl::Status CudaRoiPoolBackward(const float* gradient, const int32_t* argmax,
                                 int64_t size, float* feature_gradient,
                                 cudaStream_t stream);

}  // namespace frcnn

#endif  // FRCNN_OPS_CUDA_ROI_POOL_H_
