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

  // Where the parameters are, and so where batches must be.
  Device* device() const { return parameters_.device(); }

  // In all that follows, a batch's own proposals take the place of the RPN's.
  // With no RPN, a batch must have them.

  // The forward pass of training. It records on `objective`'s tape.
  absl::Status AddLosses(const Minibatch& batch, Objective& objective);

  // Several threads may call these at once.
  absl::StatusOr<Predictions> Predict(const Minibatch& batch) const;
  // Each image's detections, best first, in its original's coordinates. A model
  // with no head gives its proposals, with the label 1 and their probabilities.
  absl::StatusOr<std::vector<std::vector<roidb::Object>>> Detect(
      const Minibatch& batch) const;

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
