// What a region proposal network should predict, at the sampled anchors alone:
// its loss and backward pass touch no others.

#ifndef FRCNN_ANCHORS_ANCHOR_TARGETS_H_
#define FRCNN_ANCHORS_ANCHOR_TARGETS_H_

#include "absl/status/statusor.h"
#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/anchors/anchors.pb.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/ops/match.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Matches, samples and encodes, into `options.samples()` rows for each image,
// positives first. `indices` are into `grid`, labels are 1, 0 or -1 (unused),
// and deltas are unweighted. An image with no object has only negatives.
// With `positive_weight`, the weights are as ScalePositiveWeights leaves them.
//
// `image_sizes` is int32 [N, 2]: height, width. `random_keys` is uint64 [N],
// for BalancedSample with Purpose::kAnchorSample.
absl::StatusOr<BoxTargets> SampleAnchors(const AnchorGrid& grid,
                                         const Objects& objects,
                                         const Tensor& image_sizes,
                                         const Tensor& random_keys,
                                         const AnchorTargetOptions& options);

// The first of those steps: a label and an object for every anchor.
absl::StatusOr<Matches> MatchAnchors(const AnchorGrid& grid,
                                     const Objects& objects,
                                     const Tensor& image_sizes,
                                     const AnchorTargetOptions& options);

}  // namespace frcnn

#endif  // FRCNN_ANCHORS_ANCHOR_TARGETS_H_
