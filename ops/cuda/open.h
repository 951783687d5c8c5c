// The way to an NVIDIA GPU. A program that links this still starts on a machine
// with no driver, cuDNN, cuBLAS or NCCL: they are loaded when first needed.
//
//   FRCNN_ASSIGN_OR_RETURN(const auto gpu, OpenCudaDevice());
//   model.parameters().MoveTo(gpu.get());

#ifndef FRCNN_OPS_CUDA_OPEN_H_
#define FRCNN_OPS_CUDA_OPEN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/ops/accelerator.h"

namespace frcnn {

struct CudaOptions {
  // Among the GPUs that the process sees.
  int index = 0;
  // Computes in float32 throughout, as do cards before Ampere in any case.
  // Otherwise activations are bfloat16.
  bool float32 = false;
};

// 0 if there is no driver, or this build has no CUDA. A driver that is there
// but does not start, as when it is too old, is an error.
absl::StatusOr<int> CountCudaDevices();

// An error says what is missing.
absl::StatusOr<std::unique_ptr<Accelerator>> OpenCudaDevice(
    const CudaOptions& options = {});

}  // namespace frcnn

#endif  // FRCNN_OPS_CUDA_OPEN_H_
