// Runs the kernels of ops/kernels/ as grids. For nvcc alone.

#ifndef FRCNN_OPS_CUDA_GRID_H_
#define FRCNN_OPS_CUDA_GRID_H_

#include <cstdint>
#include <limits>

#include "cub/block/block_reduce.cuh"
#include "frcnn/ops/cuda/launchers.h"
#include "frcnn/ops/kernels/list.h"
#include "frcnn/ops/kernels/team.h"

namespace frcnn::cuda {

// As SerialTeam, for the threads of a block.
template <int kSize>
struct BlockTeam {
  template <typename Visit>
  __device__ void ForEach(int64_t count, Visit visit) const {
    __syncthreads();
    for (int64_t i = threadIdx.x; i < count; i += kSize) visit(i);
    __syncthreads();
  }

  template <typename T, typename Term, typename Combine>
  __device__ T Reduce(int64_t count, T identity, Term term,
                      Combine combine) const {
    using Reduction = cub::BlockReduce<T, kSize>;
    __shared__ typename Reduction::TempStorage storage;
    __shared__ T result;
    T own = identity;
    ForEach(count, [&](int64_t i) { own = combine(own, term(i)); });
    own = Reduction(storage).Reduce(own, combine);
    if (threadIdx.x == 0) result = own;
    __syncthreads();
    return result;
  }
};

inline constexpr int kThreadsPerBlock = 256;

// __grid_constant__ lets a kernel index its own tables without a local copy.

template <typename Kernel>
__global__ void __launch_bounds__(kThreadsPerBlock)
    RunItems(const __grid_constant__ Kernel kernel, int64_t count) {
  const int64_t item = int64_t{blockIdx.x} * kThreadsPerBlock + threadIdx.x;
  if (item < count) kernel(item);
}

template <typename Kernel>
__global__ void __launch_bounds__(Kernel::kTeamSize)
    RunTeams(const __grid_constant__ Kernel kernel) {
  __shared__ typename SharedOf<Kernel>::Type shared;
  kernel(blockIdx.x, BlockTeam<Kernel::kTeamSize>(), shared);
}

template <typename Kernel>
cudaError_t LaunchGrid(const void* erased, int64_t count, cudaStream_t stream) {
  const Kernel& kernel = *static_cast<const Kernel*>(erased);
  const int64_t blocks =
      TeamKernel<Kernel> ? count : (count - 1) / kThreadsPerBlock + 1;
  if (blocks > std::numeric_limits<int32_t>::max())
    return cudaErrorInvalidConfiguration;
  if constexpr (TeamKernel<Kernel>) {
    RunTeams<<<blocks, Kernel::kTeamSize, 0, stream>>>(kernel);
  } else {
    RunItems<<<blocks, kThreadsPerBlock, 0, stream>>>(kernel, count);
  }
  return cudaGetLastError();
}

template <typename... Kernels>
Launchers LaunchersOf(KernelList<Kernels...> /*list*/) {
  Launchers launchers;
  (launchers.emplace(typeid(Kernels), LaunchGrid<Kernels>), ...);
  return launchers;
}

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_GRID_H_
