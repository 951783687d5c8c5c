#include "frcnn/ops/cuda/grid.h"
#include "frcnn/ops/kernels/instance_kernels.h"

namespace frcnn::cuda {

Launchers InstanceLaunchers() { return LaunchersOf(InstanceKernels()); }

}  // namespace frcnn::cuda
