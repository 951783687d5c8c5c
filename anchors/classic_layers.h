// SampleAnchors and Propose with the inputs and outputs of py-faster-rcnn's
// layers: inclusive corners, channels first, and one h x w map with A anchors
// to a cell. Any number of images, N, may be given.
//
// `im_info` is [N, 3]: each resized image's height and width, and its scale.

#ifndef FRCNN_ANCHORS_CLASSIC_LAYERS_H_
#define FRCNN_ANCHORS_CLASSIC_LAYERS_H_

#include "absl/status/statusor.h"
#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/anchors/anchors.pb.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// The original's settings.
AnchorOptions ClassicAnchorOptions();
AnchorTargetOptions ClassicAnchorTargetOptions();
ProposalOptions ClassicProposalOptions();

struct DenseAnchorTargets {
  // int32 [N, 1, A * h, w], with anchor a of cell (y, x) in row a * h + y: 1, 0
  // or, if it was not sampled, -1.
  Tensor labels;
  // These are [N, 4 * A, h, w], with anchor a in channels 4a to 4a + 3.
  // Every anchor inside the border has deltas, if its image has an object.
  Tensor bbox_targets;
  // 1 for the positives.
  Tensor bbox_inside_weights;
  // For all sampled anchors, one over their number; or, with positive_weight,
  // that weight shared among the positives and the rest among the negatives.
  Tensor bbox_outside_weights;
};

// `gt_boxes` is as for FromGtBoxes, and `random_keys` as for SampleAnchors.
absl::StatusOr<DenseAnchorTargets> AnchorTargetLayer(
    const AnchorGrid& grid, const Tensor& gt_boxes, const Tensor& im_info,
    const Tensor& random_keys,
    const AnchorTargetOptions& options = ClassicAnchorTargetOptions());

// Image by image, and in each by descending score. R may be 0.
struct ClassicProposals {
  // [R, 5]: batch index, x1, y1, x2, y2.
  Tensor rois;
  // [R, 1].
  Tensor scores;
};

// `scores` is [N, 2 * A, h, w], after the softmax: A channels of background,
// then A of foreground. `deltas` is [N, 4 * A, h, w].
absl::StatusOr<ClassicProposals> ProposalLayer(
    const AnchorGrid& grid, const Tensor& scores, const Tensor& deltas,
    const Tensor& im_info, const ProposalOptions& options, bool training);

}  // namespace frcnn

#endif  // FRCNN_ANCHORS_CLASSIC_LAYERS_H_
