#ifndef FRCNN_MODELS_RPN_H_
#define FRCNN_MODELS_RPN_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/anchors/proposals.h"
#include "frcnn/models/body.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/objective.h"
#include "frcnn/models/parameters.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

// The region proposal network: one small head, shared by all levels, that
// scores and moves each anchor. `features` are all of the body's levels.
class Rpn {
 public:
  static absl::StatusOr<Rpn> Build(const RpnConfig& config,
                                   const std::vector<Level>& levels,
                                   Parameters& parameters);

  // Runs the head everywhere, and records nothing.
  absl::StatusOr<Proposals> Propose(std::span<const Variable> features,

                                    const Minibatch& batch,
                                    bool training) const;

  // Adds "rpn_objectness" and "rpn_box". They touch a few hundred anchors of
  // each image, so the head runs again on those alone, and no dense backward
  // pass is needed.
  absl::Status AddLosses(std::span<const Variable> features,
                         const Minibatch& batch, Objective& objective) const;

 private:
  Rpn(RpnConfig config, const std::vector<Level>& levels, int64_t channels,
      int64_t per_cell, Parameters& parameters);

  absl::StatusOr<AnchorGrid> Anchors(std::span<const Variable> features,
                                     const Minibatch& batch) const;

  // One logit for each anchor, from the objectness layer's outputs.
  absl::StatusOr<Variable> Logits(const Variable& outputs, Tape* tape) const;

  RpnConfig config_;
  std::vector<Level> levels_;
  ConvLayer hidden_;
  ConvLayer objectness_;
  ConvLayer deltas_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_RPN_H_
