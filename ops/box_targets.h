// What a head should predict for the candidates that were sampled.

#ifndef FRCNN_OPS_BOX_TARGETS_H_
#define FRCNN_OPS_BOX_TARGETS_H_

#include "absl/status/statusor.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/ops/match.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct BoxTargets {
  // int32 [N, S]: which candidates these are.
  Tensor indices;
  // [N, S, (T,) 4]: their boxes.
  Tensor boxes;
  // int32 [N, S]: the object's class for a positive, 0 for a negative, and -1
  // for an unused row.
  Tensor labels;
  // int32 [N, S]: a positive's object; otherwise -1.
  Tensor objects;
  // [N, S, (T,) 4]: from the box to its object, or 0 where the weight is.
  Tensor deltas;
  // [N, S, (T)]: for a positive, its object's visibility (by default 1), but 0
  // in a frame where either box is empty. 0 in all other rows.
  Tensor weights;
  // int32 [N]: the rows used, and how many of them are positive.
  Tensor counts;
  Tensor positive_counts;

  BoxSets sets() const { return {boxes, counts}; }
};

// One row for each row of `sample`. `candidates` and `objects` are those that
// gave `matches`.
absl::StatusOr<BoxTargets> MakeBoxTargets(const BoxSets& candidates,
                                          const Objects& objects,
                                          const Matches& matches,
                                          const Selection& sample,
                                          const BoxCoder& coder);

// Scales `targets.weights` in place, so that each image's positives hold
// `share` of the weight in a loss that is divided by the image's number of
// samples.
absl::Status ScalePositiveWeights(const BoxTargets& targets, float share);

}  // namespace frcnn

#endif  // FRCNN_OPS_BOX_TARGETS_H_
