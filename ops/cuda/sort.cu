#include "cub/device/device_radix_sort.cuh"
#include "frcnn/ops/cuda/launchers.h"

namespace frcnn::cuda {

cudaError_t SortPairs(void* workspace, size_t& bytes, const uint64_t* keys,
                      uint64_t* sorted_keys, const int32_t* values,
                      int32_t* sorted_values, int count, int bits,
                      cudaStream_t stream) {
  return cub::DeviceRadixSort::SortPairs(workspace, bytes, keys, sorted_keys,
                                         values, sorted_values, count,
                                         /*begin_bit=*/0, bits, stream);
}

}  // namespace frcnn::cuda
