#ifndef FRCNN_MODELS_HEAD_H_
#define FRCNN_MODELS_HEAD_H_

#include <span>

#include "absl/status/status.h"
#include "frcnn/anchors/proposals.h"
#include "frcnn/models/objective.h"
#include "frcnn/models/tape.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/ops/detections.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

// What a model finds in a batch, in pixels of the resized images.
struct Predictions {
  Proposals proposals;
  // Undefined for a model with no head.
  DetectionSets detections;
  // Each of these is optional, and has a row for every detection in use.
  // [N, R, (T,) M, M]: logits, over the box.
  Tensor masks;
  // [N, R, (T,) K, 3]: x, y and a score from 0 to 1, for each heatmap.
  Tensor keypoints;
  // [N, R, (T,) L]: features that tell one object from another.
  Tensor appearance;
};

// Learns something about regions. `features` are the body's pooled levels.
class Head {
 public:
  virtual ~Head() = default;

  // Adds this head's losses on the sampled `rois` to `objective`.
  virtual absl::Status AddLosses(std::span<const Variable> features,
                                 const BoxTargets& rois, const Minibatch& batch,
                                 Objective& objective) const = 0;

  // Adds to what the proposal stage and the earlier heads have found. Several
  // threads may call at once.
  virtual absl::Status Predict(std::span<const Variable> features,
                               const Minibatch& batch,
                               Predictions& predictions) const = 0;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_HEAD_H_
