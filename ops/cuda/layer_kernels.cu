#include "frcnn/ops/cuda/grid.h"
#include "frcnn/ops/kernels/layer_kernels.h"

namespace frcnn::cuda {

Launchers LayerLaunchers() { return LaunchersOf(LayerKernels()); }

}  // namespace frcnn::cuda
