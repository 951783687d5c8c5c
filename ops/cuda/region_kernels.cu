#include "frcnn/ops/cuda/grid.h"
#include "frcnn/ops/kernels/region_kernels.h"

namespace frcnn::cuda {

Launchers RegionLaunchers() { return LaunchersOf(RegionKernels()); }

}  // namespace frcnn::cuda
