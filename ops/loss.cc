#include "frcnn/ops/loss.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/loss.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

// Runs `kernel`, once its `out` is filled in, and sums its rows.
template <typename Kernel>
absl::StatusOr<Loss> SumOverRows(Kernel kernel, const Tensor& predictions,
                                 const Tensor& denominator) {
  FRCNN_RETURN_IF_ERROR(RequireShape(denominator, "denominator", {}));
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({predictions, denominator}));
  const int64_t rows = predictions.dim(0);
  const Tensor losses = predictions.NewEmpty({rows});
  Loss loss = {predictions.NewEmpty({}),
               predictions.NewEmpty(predictions.shape())};
  kernel.out = {denominator.address<float>(), losses.address<float>(),
                loss.gradient.address<float>()};
  Launch(device, kernel, rows);
  Launch(device, TotalLossKernel{kernel.out, rows, loss.value.address<float>()},
         1);
  return loss;
}

absl::Status CheckClassifier(const Tensor& logits, int64_t classes,
                             const Tensor& labels) {
  FRCNN_RETURN_IF_ERROR(RequireShape(logits, "logits", {kAnyLength, classes}));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(labels, "labels", {logits.dim(0)}, DType::kInt32));
  return CommonDevice({logits, labels}).status();
}

}  // namespace

absl::StatusOr<Tensor> CountLabelled(const Tensor& labels) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(labels, "labels", {kAnyLength}, DType::kInt32));
  Tensor count = Tensor::Empty({}, DType::kFloat32, labels.device());
  Launch(labels.device(),
         CountLabelledKernel{labels.address<int32_t>(), labels.size(),
                             count.address<float>()},
         1);
  return count;
}

absl::StatusOr<Loss> SigmoidCrossEntropy(const Tensor& logits,
                                         const Tensor& labels,
                                         const Tensor& denominator) {
  FRCNN_RETURN_IF_ERROR(CheckClassifier(logits, 1, labels));
  return SumOverRows(SigmoidLossKernel{.logits = logits.address<float>(),
                                       .labels = labels.address<int32_t>()},
                     logits, denominator);
}

absl::StatusOr<Loss> SoftSigmoidCrossEntropy(const Tensor& logits,
                                             const Tensor& targets,
                                             const Tensor& labels,
                                             const Tensor& denominator) {
  FRCNN_RETURN_IF_ERROR(CheckClassifier(logits, kAnyLength, labels));
  FRCNN_RETURN_IF_ERROR(RequireShape(targets, "targets", logits.shape()));
  FRCNN_RETURN_IF_ERROR(CommonDevice({logits, targets}).status());
  FRCNN_REQUIRE(logits.dim(1) > 0, "a row has no logits");
  return SumOverRows(SoftSigmoidLossKernel{.logits = logits.address<float>(),
                                           .targets = targets.address<float>(),
                                           .labels = labels.address<int32_t>(),
                                           .width = logits.dim(1)},
                     logits, denominator);
}

absl::StatusOr<Loss> SoftmaxCrossEntropy(const Tensor& logits,
                                         const Tensor& labels,
                                         const Tensor& denominator) {
  FRCNN_RETURN_IF_ERROR(CheckClassifier(logits, kAnyLength, labels));
  return SumOverRows(SoftmaxLossKernel{.logits = logits.address<float>(),
                                       .labels = labels.address<int32_t>(),
                                       .classes = logits.dim(1)},
                     logits, denominator);
}

absl::StatusOr<Loss> SmoothL1(const Tensor& predictions, const Tensor& targets,
                              const SmoothL1Weights& weights, float sigma,
                              const Tensor& denominator) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(predictions, "predictions", {kAnyLength, kAnyLength}));
  FRCNN_RETURN_IF_ERROR(RequireShape(targets, "targets", predictions.shape()));
  FRCNN_RETURN_IF_ERROR(
      CommonDevice({predictions, targets, weights.inside, weights.outside})
          .status());
  FRCNN_REQUIRE(sigma > 0, "smooth_l1_sigma must be positive");
  const int64_t width = predictions.dim(1);
  for (const Tensor* parts : {&weights.inside, &weights.outside}) {
    if (!parts->defined()) continue;
    FRCNN_RETURN_IF_ERROR(
        RequireShape(*parts, "weights", {predictions.dim(0), kAnyLength}));
    FRCNN_REQUIRE(parts->dim(1) > 0 && width % parts->dim(1) == 0,
                  "the weights do not divide a row evenly");
  }
  const auto view = [](const Tensor& parts) {
    return SmoothL1Kernel::Weights{parts.address<float>(),
                                   parts.defined() ? parts.dim(1) : 0};
  };
  return SumOverRows(SmoothL1Kernel{.predictions = predictions.address<float>(),
                                    .targets = targets.address<float>(),
                                    .width = width,
                                    .inside = view(weights.inside),
                                    .outside = view(weights.outside),
                                    .beta = 1 / (sigma * sigma)},
                     predictions, denominator);
}

}  // namespace frcnn
