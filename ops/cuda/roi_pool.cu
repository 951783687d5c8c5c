#include <algorithm>
#include <cstdint>

#include "frcnn/base/status.h"
#include "frcnn/ops/cuda/roi_pool.h"
#include "frcnn/ops/internal/roi_pool_logic.h"

namespace frcnn {
namespace {

template <typename Kernel>
__global__ void ForEachElement(Kernel kernel, int64_t count) {
  const int64_t threads = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count;
       i += threads) {
    kernel(i);
  }
}

template <typename Kernel>
absl::Status Launch(const Kernel& kernel, int64_t count, cudaStream_t stream) {
  constexpr int kThreads = 256;
  constexpr int64_t kMaxBlocks = 1 << 16;
  FRCNN_REQUIRE(count >= 0, "the number of RoIs cannot be negative");
  if (count == 0) return absl::OkStatus();
  const int blocks = std::min((count + kThreads - 1) / kThreads, kMaxBlocks);
  ForEachElement<<<blocks, kThreads, 0, stream>>>(kernel, count);
  const cudaError_t error = cudaGetLastError();
  if (error == cudaSuccess) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("RoI pooling did not launch: ", cudaGetErrorString(error)));
}

struct ForwardKernel {
  RoiPoolKernel pool;
  int32_t* bad_index;

  __device__ void operator()(int64_t i) const {
    if (!pool(i)) atomicExch(bad_index, 1);
  }
};

struct BackwardKernel {
  const float* gradient;
  const int32_t* argmax;
  float* feature_gradient;

  __device__ void operator()(int64_t i) const {
    if (argmax[i] >= 0) atomicAdd(feature_gradient + argmax[i], gradient[i]);
  }
};

}  // namespace

absl::Status CudaRoiPool(const CudaRoiPoolBuffers& buffers,
                         const RoiPoolOptions& options, cudaStream_t stream) {
  FRCNN_ASSIGN_OR_RETURN(const RoiPoolShape shape,
                         MakeRoiPoolShape(buffers.feature_shape, options));
  FRCNN_REQUIRE(
      buffers.roi_count == 0 ||
          (buffers.features && buffers.rois && buffers.values &&
           buffers.bad_index && (buffers.argmax || !options.keep_argmax)),
      "a buffer of RoI pooling is null");
  const RoiPoolKernel pool{shape, buffers.features, buffers.rois,
                           buffers.values,
                           options.keep_argmax ? buffers.argmax : nullptr};
  return Launch(ForwardKernel{pool, buffers.bad_index},
                buffers.roi_count * shape.Bins() * shape.channels, stream);
}

absl::Status CudaRoiPoolBackward(const float* gradient, const int32_t* argmax,
                                 int64_t size, float* feature_gradient,
                                 cudaStream_t stream) {
  FRCNN_REQUIRE(size == 0 || (gradient && argmax && feature_gradient),
                "a buffer of RoI pooling is null");
  return Launch(BackwardKernel{gradient, argmax, feature_gradient}, size,
                stream);
}

}  // namespace frcnn
