// Turns a region proposal network's outputs into regions of interest.

#ifndef FRCNN_ANCHORS_PROPOSALS_H_
#define FRCNN_ANCHORS_PROPOSALS_H_

#include <span>

#include "absl/status/statusor.h"
#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/anchors/anchors.pb.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// The network's outputs for one level.
struct AnchorPredictions {
  // [N, H, W, A]: higher is likelier.
  Tensor objectness;
  // [N, H, W, A * T * 4].
  Tensor deltas;
};

// By descending objectness. R is the post-NMS limit, or the number of anchors
// decoded if that is less.
struct Proposals {
  // [N, R, (T,) 4], with counts.
  BoxSets rois;
  // [N, R]: the objectness, as it was given.
  Tensor scores;
};

// Decodes the best anchors of each level, clips them to their image, drops the
// small ones, suppresses within each level, and keeps each image's best.
// `training` chooses between the options' two pairs of limits. `image_scales`
// is [N], as in a Minibatch; only `scale_min_side` needs it.
absl::StatusOr<Proposals> Propose(
    const AnchorGrid& grid, std::span<const AnchorPredictions> predictions,
    const Tensor& image_sizes, const ProposalOptions& options, bool training,
    const Tensor& image_scales = {});

}  // namespace frcnn

#endif  // FRCNN_ANCHORS_PROPOSALS_H_
