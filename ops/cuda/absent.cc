// open.h, in a build with no CUDA toolkit.

#include "frcnn/ops/cuda/open.h"

namespace frcnn {

absl::StatusOr<int> CountCudaDevices() { return 0; }

absl::StatusOr<std::unique_ptr<Accelerator>> OpenCudaDevice(
    const CudaOptions& /*options*/) {
  return absl::UnavailableError(
      "this program was built without CUDA and cuDNN; see docs/gpu.md");
}

}  // namespace frcnn
