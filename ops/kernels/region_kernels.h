// The kernels that find, sample and pool regions.

#ifndef FRCNN_OPS_KERNELS_REGION_KERNELS_H_
#define FRCNN_OPS_KERNELS_REGION_KERNELS_H_

#include <cstdint>

#include "frcnn/ops/kernels/balanced_sample.h"
#include "frcnn/ops/kernels/box_targets.h"
#include "frcnn/ops/kernels/boxes.h"
#include "frcnn/ops/kernels/detections.h"
#include "frcnn/ops/kernels/list.h"
#include "frcnn/ops/kernels/match.h"
#include "frcnn/ops/kernels/nms.h"
#include "frcnn/ops/kernels/roi_align.h"
#include "frcnn/ops/kernels/roi_pool.h"
#include "frcnn/ops/kernels/rows.h"
#include "frcnn/ops/kernels/sort_keys.h"
#include "frcnn/ops/kernels/top_k.h"

namespace frcnn {

using RegionKernels = KernelList<
    DecodeBoxesKernel, TileBoxesKernel, DropSmallBoxesKernel,
    DeltaStatisticsKernel, GatherRowsKernel<uint8_t>,
    GatherRowsKernel<uint32_t>, CopyRowsKernel<uint8_t>,
    CopyRowsKernel<uint32_t>, AppendBoxesKernel, BestObjectKernel,
    MatchLabelKernel, SortKeysKernel<ScoreKey>, SortKeysKernel<SampleKey>,
    SortKeysKernel<NmsKey>, TakeSampleKernel, SuppressKernel, MergeLotsKernel,
    BoxTargetsKernel, PositiveWeightsKernel, CandidateDetectionsKernel,
    RoiAlignKernel, RoiAlignBackwardKernel, RoiPoolKernel,
    RoiPoolBackwardKernel, IndexRoisKernel>;

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_REGION_KERNELS_H_
