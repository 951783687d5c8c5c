#ifndef FRCNN_MODELS_RPN_H_
#define FRCNN_MODELS_RPN_H_

#include <optional>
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

struct RpnTiming {
  // Of each anchor, and of the hidden layer's kernel.
  int frames = 1;
  int taps = 1;
  // The output layers see all frames side by side, as FPN3D's do. Otherwise
  // they see each alone, and objectness is the mean over frames.
  bool folded = false;
};

// The region proposal network: one small head, shared by all levels, that
// scores and moves each anchor. `features` are all of the body's levels.
class Rpn {
 public:
  static absl::StatusOr<Rpn> Build(const RpnConfig& config,
                                   const std::vector<Level>& levels,
                                   const RpnTiming& timing,
                                   Parameters& parameters);

  // Runs the head everywhere, and records nothing.
  absl::StatusOr<Proposals> Propose(std::span<const Variable> features,
                                    const Minibatch& batch,
                                    bool training) const;

  // Adds "rpn_objectness", "rpn_box" and any "rpn_visibility". They touch a few
  // hundred anchors of each image, so the head runs again on those alone, and
  // no dense backward pass is needed.
  absl::Status AddLosses(std::span<const Variable> features,
                         const Minibatch& batch, Objective& objective) const;

 private:
  // [N, H, W, A], [N, H, W, A * T * 4] and, in training, any [N, H, W, A * T].
  struct Outputs {
    Variable logits;
    Variable deltas;
    Variable visibility;
  };

  Rpn(RpnConfig config, const std::vector<Level>& levels,
      const RpnTiming& timing, int64_t channels, int64_t per_cell,
      Parameters& parameters);

  absl::StatusOr<AnchorGrid> Anchors(std::span<const Variable> features,
                                     const Minibatch& batch) const;

  // `hidden` is [N, (T,) H, W, C].
  absl::StatusOr<Outputs> Predict(Variable hidden, Tape* tape) const;

  RpnConfig config_;
  std::vector<Level> levels_;
  RpnTiming timing_;
  int64_t per_cell_;
  ConvLayer hidden_;
  ConvLayer objectness_;
  ConvLayer deltas_;
  std::optional<ConvLayer> visibility_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_RPN_H_
