// A two-stage detector: body, proposals, sampled regions, heads.
//
//   FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config));
//   model.parameters().Initialize(seed);
//   Objective objective;
//   FRCNN_RETURN_IF_ERROR(model.AddLosses(batch, objective));
//   FRCNN_RETURN_IF_ERROR(objective.tape()->Backward());

#ifndef FRCNN_MODELS_MODEL_H_
#define FRCNN_MODELS_MODEL_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/models/body.h"
#include "frcnn/models/head.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/objective.h"
#include "frcnn/models/parameters.h"
#include "frcnn/models/rpn.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

class Model {
 public:
  // `parameters` are those that the parts declared. The heads run in order, and
  // the first finds the detections. `config` gives the classes, preprocessing
  // and sampling.
  Model(ModelConfig config, Parameters parameters, std::unique_ptr<Body> body,
        std::optional<Rpn> rpn, std::vector<std::unique_ptr<Head>> heads);

  const ModelConfig& config() const { return config_; }
  Parameters& parameters() { return parameters_; }
  const Parameters& parameters() const { return parameters_; }

  // Of the features.
  const std::vector<Level>& levels() const { return body_->levels(); }

  // Adds a head that runs after the others. It has declared its parameters in
  // parameters(), and takes the levels that are pooled.
  void AddHead(std::unique_ptr<Head> head) {
    heads_.push_back(std::move(head));
  }

  // Where the parameters are, and so where batches must be.
  Device* device() const { return parameters_.device(); }

  // In all that follows, a batch's own proposals take the place of the RPN's.
  // With no RPN, a batch must have them.

  // The forward pass of training. It records on `objective`'s tape.
  absl::Status AddLosses(const Minibatch& batch, Objective& objective);

  // Several threads may call all that follows at once.

  // Each image's detections, as ToObjects gives them.
  absl::StatusOr<std::vector<std::vector<roidb::Object>>> Detect(
      const Minibatch& batch) const;
  // The same as tensors, from the three stages below.
  absl::StatusOr<Predictions> Predict(const Minibatch& batch) const;

  // 1. The body. A model for clips takes a single image as a clip that is
  // still.
  absl::StatusOr<Features> Extract(const Minibatch& batch) const;
  // 2. The proposals, and the first head's detections.
  absl::StatusOr<Predictions> FindBoxes(const Features& features,
                                        const Minibatch& batch) const;
  // 3. The other heads, on `predictions.detections` alone, which the caller may
  // have thinned out or replaced.
  absl::Status Describe(const Features& features, const Minibatch& batch,
                        Predictions& predictions) const;

  // Stage 1 in two parts, for video: what single frames, [N, H, W, 3], give
  // alone, and the rest, from those of a whole clip.
  using BegunFrame = Features;
  absl::StatusOr<BegunFrame> BeginFrame(const Tensor& images) const;
  absl::StatusOr<Features> FinishClip(std::span<const BegunFrame> frames) const;

 private:
  absl::StatusOr<Proposals> Propose(std::span<const Variable> features,
                                    const Minibatch& batch,
                                    bool training) const;
  std::span<const Variable> Pooled(std::span<const Variable> features) const;

  ModelConfig config_;
  Parameters parameters_;
  std::unique_ptr<Body> body_;
  std::optional<Rpn> rpn_;
  std::vector<std::unique_ptr<Head>> heads_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_MODEL_H_
