#include "frcnn/ops/class_logits.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/class_logits.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

absl::StatusOr<ClassLogitsProblem> View(const ClassLogitsInputs& inputs) {
  const auto& [features, weight, bias, labels] = inputs;
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(features, "features", Shape(3, kAnyLength)));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(weight, "weight", {kAnyLength, features.dim(2)}));
  FRCNN_RETURN_IF_ERROR(RequireShape(bias, "bias", {weight.dim(0)}));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(labels, "labels", {features.dim(0)}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(
      CommonDevice({features, weight, bias, labels}).status());
  FRCNN_REQUIRE(weight.size() > 0, "the weight is empty");
  const int width = PackWidth(features.dim(2), {features, weight});
  return ClassLogitsProblem{.features = ViewActivations(features, width),
                            .weight = ViewActivations(weight, width),
                            .bias = bias.address<float>(),
                            .labels = labels.address<int32_t>(),
                            .classes = weight.dim(0),
                            .places = features.dim(1),
                            .packs = features.dim(2) / width};
}

Tensor SumByClass(const Tensor& shares, const Tensor& labels,
                  const Tensor& like) {
  Tensor sums = like.NewEmpty(like.shape());
  Launch(sums.device(),
         SumByClassKernel{shares.address<float>(), labels.address<int32_t>(),
                          shares.dim(0), shares.dim(1), shares.dim(2),
                          sums.address<float>()},
         sums.size());
  return sums;
}

}  // namespace

absl::StatusOr<Tensor> ClassLogits(const ClassLogitsInputs& inputs) {
  FRCNN_ASSIGN_OR_RETURN(const ClassLogitsProblem problem, View(inputs));
  Tensor logits = inputs.bias.NewEmpty({inputs.labels.size(), problem.places});
  Launch(logits.device(), ClassLogitsKernel{problem, logits.address<float>()},
         logits.size());
  return logits;
}

absl::StatusOr<ClassLogitsGradients> ClassLogitsBackward(
    const Tensor& gradient, const ClassLogitsInputs& inputs) {
  FRCNN_ASSIGN_OR_RETURN(const ClassLogitsProblem problem, View(inputs));
  const int64_t regions = inputs.labels.size();
  FRCNN_RETURN_IF_ERROR(
      RequireShape(gradient, "gradient", {regions, problem.places}));
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({gradient, inputs.features}));
  const int64_t channels = inputs.features.dim(2);
  const int64_t runs = CeilDiv(problem.places, ClassLogitsBackwardKernel::kRun);
  const Tensor features = inputs.features.NewEmpty(inputs.features.shape());
  const Tensor weight_shares = gradient.NewEmpty({regions, runs, channels});
  const Tensor bias_shares = gradient.NewEmpty({regions, runs, 1});
  const int width = channels / problem.packs;
  Launch(device,
         ClassLogitsBackwardKernel{problem, gradient.address<float>(), runs,
                                   ViewActivations(features, width),
                                   ViewActivations(weight_shares, width),
                                   bias_shares.address<float>()},
         regions * runs * problem.packs);
  return ClassLogitsGradients{
      features, SumByClass(weight_shares, inputs.labels, inputs.weight),
      SumByClass(bias_shares, inputs.labels, inputs.bias)};
}

}  // namespace frcnn
