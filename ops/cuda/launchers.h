// What nvcc compiles, for code that it does not.

#ifndef FRCNN_OPS_CUDA_LAUNCHERS_H_
#define FRCNN_OPS_CUDA_LAUNCHERS_H_

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <typeindex>
#include <unordered_map>

namespace frcnn::cuda {

// Queues `count` items of `*kernel`.
using Launcher = cudaError_t (*)(const void* kernel, int64_t count,
                                 cudaStream_t stream);
using Launchers = std::unordered_map<std::type_index, Launcher>;

// For each of ops/kernels/*_kernels.h.
Launchers LayerLaunchers();
Launchers RegionLaunchers();
Launchers InstanceLaunchers();

// CUB's stable radix sort. With no `workspace`, it only sets `bytes`.
cudaError_t SortPairs(void* workspace, size_t& bytes, const uint64_t* keys,
                      uint64_t* sorted_keys, const int32_t* values,
                      int32_t* sorted_values, int count, int bits,
                      cudaStream_t stream);

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_LAUNCHERS_H_
