// Convolutions, by cuDNN.

#ifndef FRCNN_OPS_CUDA_CONVOLVER_H_
#define FRCNN_OPS_CUDA_CONVOLVER_H_

#include <cuda_runtime_api.h>

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/ops/accelerator.h"
#include "frcnn/ops/cuda/conv_planner.h"

namespace frcnn::cuda {

// Keeps a plan for each size that it has seen. Thread-safe.
class Convolver {
 public:
  // For the current GPU.
  static absl::StatusOr<std::unique_ptr<Convolver>> Create(cudaStream_t stream);
  ~Convolver();

  // As Accelerator::Convolve. `device` gives the type, and the workspace.
  absl::StatusOr<bool> Run(const Convolution& convolution, Device& device);

 private:
  Convolver() = default;

  // A handle serves one thread at a time.
  std::mutex mutex_;
  cudnnHandle_t handle_ = nullptr;
  std::map<std::vector<int64_t>, std::optional<ConvPlan>> plans_;
};

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_CONVOLVER_H_
