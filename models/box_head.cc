#include "frcnn/models/box_head.h"

#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/functions.h"

namespace frcnn {

namespace {

class BoxHead : public Head {
 public:
  BoxHead(const BoxHeadConfig& config, const Level& finest, int64_t labels,
          Parameters& parameters)
      : config_(config),
        pooling_{
            .size = config.roi_align().size(),
            .sampling_ratio = config.roi_align().sampling_ratio(),
            .aligned = config.roi_align().aligned(),
            .pyramid = {.finest_stride = static_cast<float>(finest.stride)}},
        fc6_(parameters, {.name = "roi_heads.box_head.fc6",
                          .shape = {config.mlp().width(), pooling_.size,
                                    pooling_.size, finest.channels},
                          .gain = 1.f / 3,
                          .flat_in_files = true}),
        fc7_(parameters, {.name = "roi_heads.box_head.fc7",
                          .shape = {config.mlp().width(), config.mlp().width()},
                          .gain = 1.f / 3}),
        classifier_(parameters, {.name = "roi_heads.box_predictor.cls_score",
                                 .shape = {labels, config.mlp().width()},
                                 .deviation = 0.01,
                                 .rows_per_class = 1}),
        regressor_(parameters, {.name = "roi_heads.box_predictor.bbox_pred",
                                .shape = {4 * labels, config.mlp().width()},
                                .deviation = 0.001,
                                .rows_per_class = 4}) {}

  absl::Status AddLosses(std::span<const Variable> features,
                         const BoxTargets& rois, const Minibatch& /*batch*/,
                         Objective& objective) const override {
    FRCNN_ASSIGN_OR_RETURN(const Outputs outputs,
                           Forward(features, rois.sets(), objective.tape()));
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
    return objective.AddBoxLoss("box_regression", deltas, rois,
                                config_.smooth_l1_beta(), samples);
  }

  absl::Status Predict(std::span<const Variable> features,
                       const Minibatch& batch,
                       Predictions& predictions) const override {
    FRCNN_ASSIGN_OR_RETURN(const Outputs outputs,
                           Forward(features, predictions.proposals, nullptr));
    const DetectionConfig& detections = config_.detections();
    FRCNN_ASSIGN_OR_RETURN(
        predictions.detections,
        SelectDetections(outputs.logits.value, outputs.deltas.value,
                         predictions.proposals, batch.image_sizes,
                         {.coder = CoderOf(config_),
                          .min_score = detections.min_score(),
                          .nms_iou = detections.nms_iou(),
                          .max_detections = detections.max_detections()}));
    return absl::OkStatus();
  }

 private:
  struct Outputs {
    Variable logits;
    Variable deltas;
  };

  absl::StatusOr<Outputs> Forward(std::span<const Variable> features,
                                  const BoxSets& rois, Tape* tape) const {
    FRCNN_ASSIGN_OR_RETURN(Variable x,
                           RoiAlign(features, rois, pooling_, tape));
    FRCNN_ASSIGN_OR_RETURN(x, fc6_.ForwardWindows(x, tape, {.relu = true}));
    FRCNN_ASSIGN_OR_RETURN(x, fc7_.Forward(x, tape, {.relu = true}));
    Outputs outputs;
    FRCNN_ASSIGN_OR_RETURN(outputs.logits, classifier_.Forward(x, tape));
    FRCNN_ASSIGN_OR_RETURN(outputs.deltas, regressor_.Forward(x, tape));
    return outputs;
  }

  BoxHeadConfig config_;
  RoiAlignOptions pooling_;
  ConvLayer fc6_;
  ConvLayer fc7_;
  ConvLayer classifier_;
  ConvLayer regressor_;
};

}  // namespace

BoxCoder CoderOf(const BoxHeadConfig& config) {
  return {config.center_weight(), config.size_weight()};
}

absl::StatusOr<std::unique_ptr<Head>> BuildBoxHead(
    const BoxHeadConfig& config, const std::vector<Level>& levels, int classes,
    Parameters& parameters) {
  FRCNN_REQUIRE(config.has_roi_align(),
                "box_head needs a pooler, such as roi_align {}");
  FRCNN_REQUIRE(config.has_mlp(), "box_head needs a trunk, such as mlp {}");
  FRCNN_REQUIRE(
      config.roi_align().size() >= 1 && config.roi_align().size() <= 64,
      "roi_align.size must be from 1 to 64");
  FRCNN_REQUIRE(config.mlp().width() >= 1 && config.mlp().width() <= 16384,
                "mlp.width must be from 1 to 16384");
  FRCNN_REQUIRE(config.center_weight() > 0 && config.size_weight() > 0,
                "box_head's center_weight and size_weight must be positive");
  FRCNN_REQUIRE(classes > 0, "a model needs at least one class");
  return std::make_unique<BoxHead>(config, levels[0], classes + 1, parameters);
}

}  // namespace frcnn
