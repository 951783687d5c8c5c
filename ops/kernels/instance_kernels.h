// The kernels of masks, keypoints and clips.

#ifndef FRCNN_OPS_KERNELS_INSTANCE_KERNELS_H_
#define FRCNN_OPS_KERNELS_INSTANCE_KERNELS_H_

#include "frcnn/ops/kernels/list.h"

namespace frcnn {

using InstanceKernels = KernelList<>;

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_INSTANCE_KERNELS_H_
