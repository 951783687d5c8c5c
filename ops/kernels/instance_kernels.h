// The kernels of masks, keypoints and clips.

#ifndef FRCNN_OPS_KERNELS_INSTANCE_KERNELS_H_
#define FRCNN_OPS_KERNELS_INSTANCE_KERNELS_H_

#include "frcnn/ops/kernels/class_logits.h"
#include "frcnn/ops/kernels/frames.h"
#include "frcnn/ops/kernels/heatmaps.h"
#include "frcnn/ops/kernels/list.h"
#include "frcnn/ops/kernels/loss.h"
#include "frcnn/ops/kernels/mask_targets.h"

namespace frcnn {

using InstanceKernels =
    KernelList<MaskTargetsKernel, ClassLogitsKernel, ClassLogitsBackwardKernel,
               SumByClassKernel, SoftSigmoidLossKernel, ToHeatmapsKernel,
               HeatmapTargetsKernel, DecodeHeatmapsKernel, FrameMeanKernel,
               SwapMiddleAxesKernel, VisibilityLabelsKernel>;

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_INSTANCE_KERNELS_H_
