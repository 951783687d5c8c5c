// The kernels of layers and of the solver.

#ifndef FRCNN_OPS_KERNELS_LAYER_KERNELS_H_
#define FRCNN_OPS_KERNELS_LAYER_KERNELS_H_

#include "frcnn/ops/kernels/dropout.h"
#include "frcnn/ops/kernels/elementwise.h"
#include "frcnn/ops/kernels/gather.h"
#include "frcnn/ops/kernels/list.h"
#include "frcnn/ops/kernels/log_odds.h"
#include "frcnn/ops/kernels/loss.h"
#include "frcnn/ops/kernels/max_pool.h"
#include "frcnn/ops/kernels/resize.h"
#include "frcnn/ops/kernels/response_norm.h"
#include "frcnn/ops/kernels/update.h"
#include "frcnn/ops/kernels/upsample.h"
#include "frcnn/tensor/memory_kernels.h"

namespace frcnn {

using LayerKernels = KernelList<
    FillKernel, WriteKernel, PointwiseKernel, SumRowsKernel, SpreadRowsKernel,
    FoldBatchNormKernel, MaxPoolKernel, MaxPoolBackwardKernel, UpsampleKernel,
    UpsampleBackwardKernel, ResponseNormKernel, DropoutKernel, LogOddsKernel,
    GatherPatchesKernel, ScatterPatchesKernel, GatherGroupKernel, ResizeKernel,
    SigmoidLossKernel, SoftmaxLossKernel, SmoothL1Kernel, TotalLossKernel,
    CountLabelledKernel, SquaresKernel, NormKernel, UpdateKernel<SgdFormula>,
    UpdateKernel<AdamWFormula>>;

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_LAYER_KERNELS_H_
