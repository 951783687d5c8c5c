// RoIAlign in vectors, on all threads. The views must have packs of one float.

#ifndef FRCNN_OPS_CPU_ROI_ALIGN_H_
#define FRCNN_OPS_CPU_ROI_ALIGN_H_

#include "frcnn/ops/kernels/roi_align.h"

namespace frcnn::cpu {

void RoiAlign(const RoiAlignProblem& problem);
void RoiAlignBackward(const RoiAlignProblem& problem);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_ROI_ALIGN_H_
