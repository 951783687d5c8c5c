// open.h, in a build with no CUDA toolkit.

#include "frcnn/ops/cuda/open.h"

namespace frcnn {

int CudaDeviceCount() { return 0; }

absl::StatusOr<std::unique_ptr<Accelerator>> OpenCudaDevice(
    const CudaOptions& /*options*/) {
  return absl::UnavailableError(
      "this program was built without a CUDA toolkit; install one, set "
      "CUDA_PATH if it is not in /usr/local/cuda, and build again");
}

}  // namespace frcnn
