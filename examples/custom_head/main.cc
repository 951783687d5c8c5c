// Usage: main OUT_DIR
// Gives a Faster R-CNN a second head, and trains it on generated shapes.

#include <iostream>
#include <memory>
#include <span>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/data/dataset.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/pooler.h"
#include "frcnn/trainer/recipe.h"
#include "frcnn/trainer/training.h"

namespace {

using frcnn::Tensor;
using frcnn::Variable;

// Learns whether a region holds an object of any class.
class ObjectnessHead : public frcnn::Head {
 public:
  ObjectnessHead(frcnn::Pooler pooler, frcnn::Parameters& parameters)
      : pooler_(std::move(pooler)),
        layer_(parameters, {.name = "roi_heads.objectness",
                            .shape = {1, pooler_.shape()[0], pooler_.shape()[1],
                                      pooler_.shape()[2]},
                            .deviation = 0.01,
                            .predicts = true}) {}

  absl::Status AddLosses(std::span<const Variable> features,
                         const frcnn::BoxTargets& rois,
                         const frcnn::Minibatch& /*batch*/,
                         frcnn::Objective& objective) const override {
    frcnn::Tape* tape = objective.tape();
    FRCNN_ASSIGN_OR_RETURN(const Variable regions,
                           pooler_.Forward(features, rois.sets(), tape));
    FRCNN_ASSIGN_OR_RETURN(const Variable logits,
                           layer_.ForwardWindows(regions, tape));
    const Tensor labels = rois.labels.Reshaped({rois.labels.size()});
    FRCNN_ASSIGN_OR_RETURN(const Tensor count, objective.Denominator(labels));
    FRCNN_ASSIGN_OR_RETURN(
        const frcnn::Loss loss,
        frcnn::SigmoidCrossEntropy(logits.value, labels, count));
    return objective.Add("objectness", logits, loss);
  }

  // It only helps the features along. Another head could refine or rescore the
  // detections here.
  absl::Status Predict(std::span<const Variable> /*features*/,
                       const frcnn::Minibatch& /*batch*/,
                       frcnn::Predictions& /*predictions*/) const override {
    return absl::OkStatus();
  }

 private:
  frcnn::Pooler pooler_;
  frcnn::ConvLayer layer_;
};

absl::Status Run(const char* out) {
  FRCNN_ASSIGN_OR_RETURN(
      const frcnn::TrainingData data,
      frcnn::LoadForTraining(
          {.shapes = {.train_images = 100, .val_images = 20}}));
  frcnn::Recipe recipe = {.preset = "faster_rcnn_tiny"};
  recipe.overrides.set_steps(500);
  FRCNN_ASSIGN_OR_RETURN(const frcnn::TrainConfig config,
                         frcnn::ResolveConfig(recipe, data));

  FRCNN_ASSIGN_OR_RETURN(frcnn::Model model, frcnn::BuildModel(config.model()));
  FRCNN_ASSIGN_OR_RETURN(
      frcnn::Pooler pooler,
      frcnn::Pooler::Build(frcnn::RoiAlignConfig(), model.levels()));
  model.AddHead(
      std::make_unique<ObjectnessHead>(std::move(pooler), model.parameters()));

  const auto print = [](const frcnn::StepReport& report) {
    const auto& [name, value] = report.terms.back();
    std::cout << "step " << report.step << " " << name << " " << value << "\n";
  };
  return frcnn::Train(config, data, {.out = out, .on_step = print}, model)
      .status();
}

}  // namespace

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? Run(argv[1])
                : absl::InvalidArgumentError("usage: main OUT_DIR");
  if (!status.ok()) std::cerr << status << "\n";
  return status.ok() ? 0 : 1;
}
