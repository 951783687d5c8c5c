#include "frcnn/models/box_head.h"

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/functions.h"
#include "frcnn/ops/normalize_deltas.h"

namespace frcnn {

namespace {

class BoxHead : public Head {
 public:
  BoxHead(BoxHeadConfig config, Pooler pooler, std::unique_ptr<Trunk> trunk,
          std::optional<DeltaStatistics> statistics, int64_t labels,
          Parameters& parameters)
      : config_(std::move(config)),
        pooler_(std::move(pooler)),
        trunk_(std::move(trunk)),
        statistics_(std::move(statistics)),
        classifier_(parameters, {.name = "roi_heads.box_predictor.cls_score",
                                 .shape = {labels, trunk_->width()},
                                 .deviation = Deviation(0.01),
                                 .predicts = true,
                                 .rows_per_class = 1}),
        regressor_(parameters, {.name = "roi_heads.box_predictor.bbox_pred",
                                .shape = {4 * labels, trunk_->width()},
                                .deviation = Deviation(0.001),
                                .predicts = true,
                                .rows_per_class = 4}) {}

  absl::Status AddLosses(std::span<const Variable> features,
                         const BoxTargets& rois, const Minibatch& batch,
                         Objective& objective) const override {
    FRCNN_ASSIGN_OR_RETURN(
        const Outputs outputs,
        Forward(features, rois.sets(), batch.random_keys, objective.tape()));
    const Tensor labels = rois.labels.Reshaped({rois.labels.size()});
    FRCNN_ASSIGN_OR_RETURN(const Tensor samples, objective.Denominator(labels));
    FRCNN_ASSIGN_OR_RETURN(
        const Loss loss,
        SoftmaxCrossEntropy(outputs.logits.value, labels, samples));
    FRCNN_RETURN_IF_ERROR(objective.Add("box_class", outputs.logits, loss));
    const int64_t width =
        outputs.deltas.value.dim(1) / outputs.logits.value.dim(1);
    FRCNN_ASSIGN_OR_RETURN(
        const Variable deltas,
        GatherGroup(outputs.deltas, labels, width, objective.tape()));
    BoxTargets targets = rois;
    if (statistics_) {
      FRCNN_ASSIGN_OR_RETURN(targets.deltas,
                             NormalizeDeltas(rois, *statistics_));
    }
    return objective.AddBoxLoss("box_regression", deltas, targets,
                                config_.smooth_l1_sigma(), samples);
  }

  absl::Status Predict(std::span<const Variable> features,
                       const Minibatch& batch,
                       Predictions& predictions) const override {
    FRCNN_ASSIGN_OR_RETURN(
        Outputs outputs,
        Forward(features, predictions.proposals.rois, {}, nullptr));
    if (statistics_) {
      FRCNN_ASSIGN_OR_RETURN(
          outputs.deltas.value,
          DenormalizeDeltas(outputs.deltas.value, *statistics_));
    }
    const DetectionConfig& detections = config_.detections();
    FRCNN_ASSIGN_OR_RETURN(
        predictions.detections,
        SelectDetections(outputs.logits.value, outputs.deltas.value,
                         predictions.proposals.rois, batch.image_sizes,
                         {.coder = CoderOf(config_),
                          .min_score = detections.min_score(),
                          .nms_iou = detections.nms_iou(),
                          .max_detections = detections.max_detections()}));
    return absl::OkStatus();
  }

 private:
  float Deviation(float in_paper) const {
    return config_.initialization() == BoxHeadConfig::PAPER
               ? in_paper
               : std::sqrt(1.f / 3 / trunk_->width());
  }

  struct Outputs {
    Variable logits;
    Variable deltas;
  };

  absl::StatusOr<Outputs> Forward(std::span<const Variable> features,
                                  const BoxSets& rois,
                                  const Tensor& random_keys, Tape* tape) const {
    FRCNN_ASSIGN_OR_RETURN(Variable x, pooler_.Forward(features, rois, tape));
    const int64_t rows = x.value.dim(0);
    const int64_t frames = x.value.rank() == 5 ? x.value.dim(1) : 1;
    // The trunk and the regressor treat each frame of a tube alone.
    Shape shape = pooler_.shape();
    shape.insert(shape.begin(), rows * frames);
    FRCNN_ASSIGN_OR_RETURN(
        x, trunk_->Forward(x.Reshaped(shape), random_keys, tape));
    Outputs outputs;
    FRCNN_ASSIGN_OR_RETURN(outputs.deltas, regressor_.Forward(x, tape));
    if (frames > 1) {
      const int64_t labels = outputs.deltas.value.dim(1) / 4;
      FRCNN_ASSIGN_OR_RETURN(
          const Variable by_class,
          SwapMiddleAxes(outputs.deltas.Reshaped({rows, frames, labels, 4}),
                         tape));
      outputs.deltas = by_class.Reshaped({rows, labels * frames * 4});
      // The mean of the frames' logits is the logit of their mean.
      FRCNN_ASSIGN_OR_RETURN(
          x, FrameMean(x.Reshaped({rows, frames, trunk_->width()}), {0, frames},
                       tape));
    }
    FRCNN_ASSIGN_OR_RETURN(outputs.logits, classifier_.Forward(x, tape));
    return outputs;
  }

  BoxHeadConfig config_;
  Pooler pooler_;
  std::unique_ptr<Trunk> trunk_;
  std::optional<DeltaStatistics> statistics_;
  ConvLayer classifier_;
  ConvLayer regressor_;
};

}  // namespace

BoxCoder CoderOf(const BoxHeadConfig& config) {
  if (config.has_class_statistics()) return {};
  return {config.delta_weights().center(), config.delta_weights().size()};
}

absl::StatusOr<std::unique_ptr<Head>> BuildBoxHead(const BoxHeadConfig& config,
                                                   Pooler pooler,
                                                   std::unique_ptr<Trunk> trunk,
                                                   int classes,
                                                   Parameters& parameters) {
  FRCNN_REQUIRE(
      config.delta_weights().center() > 0 && config.delta_weights().size() > 0,
      "delta_weights must be positive");
  FRCNN_REQUIRE(classes > 0, "a model needs at least one class");
  const int64_t labels = classes + 1;
  std::optional<DeltaStatistics> statistics;
  if (config.has_class_statistics()) {
    const ClassStatistics& lists = config.class_statistics();
    FRCNN_REQUIRE(lists.means_size() == 4 * labels &&
                      lists.deviations_size() == 4 * labels,
                  "class_statistics are measured from precomputed proposals; "
                  "without them, use delta_weights {}");
    statistics = {Tensor::Of<float>({labels, 4}, {lists.means().begin(),
                                                  lists.means().end()}),
                  Tensor::Of<float>({labels, 4}, {lists.deviations().begin(),
                                                  lists.deviations().end()})};
  }
  return std::make_unique<BoxHead>(config, std::move(pooler), std::move(trunk),
                                   std::move(statistics), labels, parameters);
}

}  // namespace frcnn
