#include "frcnn/models/mask_head.h"

#include <cmath>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/models/deconv_layer.h"
#include "frcnn/ops/class_logits.h"
#include "frcnn/ops/mask_targets.h"

namespace frcnn {
namespace {

class MaskHead : public Head {
 public:
  MaskHead(const MaskHeadConfig& config, const HeadContext& context,
           Tower tower, Parameters& parameters)
      : options_{.size = 2 * config.pool_size(), .aligned = config.aligned()},
        foreground_(context.foreground),
        tower_(std::move(tower)),
        upsampler_(parameters,
                   {.name = "roi_heads.mask_predictor.conv5_mask",
                    .inputs = config.channels(),
                    .outputs = config.channels(),
                    .deviation = std::sqrt(2.f / config.channels())}),
        weight_(parameters.Declare(
            {.name = "roi_heads.mask_predictor.mask_fcn_logits.weight",
             .shape = {context.classes + 1, 1, 1, config.channels()},
             .init = {.deviation = 0.01},
             .rows_per_class = 1})),
        bias_(parameters.Declare(
            {.name = "roi_heads.mask_predictor.mask_fcn_logits.bias",
             .shape = {context.classes + 1},
             .rows_per_class = 1})) {}

  absl::Status AddLosses(std::span<const Variable> features,
                         const BoxTargets& rois, const Minibatch& batch,
                         Objective& objective) const override {
    FRCNN_ASSIGN_OR_RETURN(UsedRows rows,
                           UsedRows::Of(rois.positive_counts, foreground_));
    FRCNN_ASSIGN_OR_RETURN(const MaskTargets targets,
                           MakeMaskTargets(rois, rows.capacity(), batch.masks,
                                           batch.image_sizes, options_));
    FRCNN_RETURN_IF_ERROR(rows.DropUnlabelled(targets.labels));
    FRCNN_ASSIGN_OR_RETURN(const Variable logits,
                           Forward(features, {rois.boxes, rois.positive_counts},
                                   rois.labels, rows, objective.tape()));
    FRCNN_ASSIGN_OR_RETURN(const Tensor values, rows.Pack(targets.values));
    FRCNN_ASSIGN_OR_RETURN(Tensor labels, rows.Pack(targets.labels));
    labels = labels.Reshaped({labels.size()});
    FRCNN_ASSIGN_OR_RETURN(const Tensor masks, objective.Denominator(labels));
    const Shape shape = {labels.size(), values.dim(2)};
    FRCNN_ASSIGN_OR_RETURN(
        const Loss loss,
        SoftSigmoidCrossEntropy(logits.value.Reshaped(shape),
                                values.Reshaped(shape), labels, masks));
    return objective.Add("mask", logits, loss);
  }

  absl::Status Predict(std::span<const Variable> features,
                       const Minibatch& /*batch*/,
                       Predictions& predictions) const override {
    FRCNN_ASSIGN_OR_RETURN(predictions.masks,
                           PredictInChunks(predictions.detections,
                                           [&](const DetectionSets& found) {
                                             return Describe(features, found);
                                           }));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Tensor> Describe(std::span<const Variable> features,
                                  const DetectionSets& found) const {
    FRCNN_ASSIGN_OR_RETURN(const UsedRows rows,
                           UsedRows::Of(found.counts, found.boxes.dim(1)));
    FRCNN_ASSIGN_OR_RETURN(const Variable logits,
                           Forward(features, {found.boxes, found.counts},
                                   found.labels, rows, nullptr));
    return UnpackPerFrame(logits.value, rows, found.boxes,
                          {options_.size, options_.size});
  }

  // [U, T * M * M].
  absl::StatusOr<Variable> Forward(std::span<const Variable> features,
                                   const BoxSets& rois, const Tensor& labels,
                                   const UsedRows& rows, Tape* tape) const {
    FRCNN_ASSIGN_OR_RETURN(Variable x,
                           tower_.Forward(features, rois, rows, tape));
    FRCNN_ASSIGN_OR_RETURN(x, upsampler_.Forward(x, tape));
    const int64_t frames = rois.boxes.rank() == 4 ? rois.boxes.dim(2) : 1;
    const int64_t channels = x.value.dim(-1);
    ClassLogitsInputs inputs = {
        .features = x.value.Reshaped({rows.packed_rows(),
                                      frames * options_.size * options_.size,
                                      channels}),
        .weight = weight_->value.Reshaped({bias_->value.size(), channels}),
        .bias = bias_->value};
    FRCNN_ASSIGN_OR_RETURN(inputs.labels, PackPerRegion(labels, rows));
    Variable logits;
    FRCNN_ASSIGN_OR_RETURN(logits.value, ClassLogits(inputs));
    if (!tape) return logits;
    tape->Record(logits,
                 [inputs, weight = weight_, bias = bias_,
                  to = x.gradient](const Tensor& gradient) -> absl::Status {
                   FRCNN_ASSIGN_OR_RETURN(
                       const ClassLogitsGradients terms,
                       ClassLogitsBackward(gradient, inputs));
                   FRCNN_RETURN_IF_ERROR(weight->gradient.Add(terms.weight));
                   FRCNN_RETURN_IF_ERROR(bias->gradient.Add(terms.bias));
                   return to->Add(terms.features);
                 },
                 {&weight_->gradient, &bias_->gradient});
    return logits;
  }

  MaskTargetOptions options_;
  int64_t foreground_;
  Tower tower_;
  DeconvLayer upsampler_;
  Parameter* weight_;
  Parameter* bias_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Head>> BuildMaskHead(
    const MaskHeadConfig& config, const HeadContext& context,
    Parameters& parameters) {
  FRCNN_ASSIGN_OR_RETURN(
      Tower tower,
      Tower::Build(
          {"mask_head", config.pool_size(), config.aligned(), config.layers(),
           config.channels()},
          context,
          [](int i) { return absl::StrCat("roi_heads.mask_head.", i, ".0"); },
          parameters));
  return std::make_unique<MaskHead>(config, context, std::move(tower),
                                    parameters);
}

}  // namespace frcnn
