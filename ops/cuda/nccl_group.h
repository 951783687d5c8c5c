// Sums between GPUs, by NCCL.

#ifndef FRCNN_OPS_CUDA_NCCL_GROUP_H_
#define FRCNN_OPS_CUDA_NCCL_GROUP_H_

#include <cuda_runtime_api.h>

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/ops/accelerator.h"

namespace frcnn::cuda {

// `device` is the current GPU, and `main` its main queue. A later failure goes
// to Device::Fail.
absl::StatusOr<std::unique_ptr<DeviceGroup>> JoinWithNccl(
    const HostGroup& hosts, Device& device, cudaStream_t main);

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_NCCL_GROUP_H_
