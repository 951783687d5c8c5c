#include "frcnn/ops/loss.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/loss_logic.h"

namespace frcnn {
namespace {

// Sums row_loss(row, label, scale, the row's gradient) over the labelled rows.
template <typename RowLoss>
absl::StatusOr<Loss> SumOverRows(const Tensor& predictions,
                                 const Tensor& labels,
                                 const Tensor& denominator, RowLoss row_loss) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(labels, "labels", {predictions.dim(0)}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(RequireShape(denominator, "denominator", {}));
  const float scale = 1 / std::max(*denominator.data<float>(), 1.f);
  Tensor gradient = Tensor::Zeros(predictions.shape());
  std::vector<double> losses(labels.size());
  ParallelForRanges(labels.size(), 256, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int32_t label = labels.data<int32_t>()[row];
      if (label >= 0)
        losses[row] = row_loss(row, label, scale,
                               gradient.data<float>() + row * gradient.dim(1));
    }
  });
  return Loss{
      Tensor::Full<float>(
          {}, scale * std::accumulate(losses.begin(), losses.end(), 0.0)),
      std::move(gradient)};
}

}  // namespace

absl::StatusOr<Tensor> CountLabelled(const Tensor& labels) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(labels, "labels", {kAnyLength}, DType::kInt32));
  return Tensor::Full<float>(
      {}, std::ranges::count_if(labels.values<int32_t>(),
                                [](int32_t label) { return label >= 0; }));
}

absl::StatusOr<Loss> SigmoidCrossEntropy(const Tensor& logits,
                                         const Tensor& labels,
                                         const Tensor& denominator) {
  FRCNN_RETURN_IF_ERROR(RequireShape(logits, "logits", {kAnyLength, 1}));
  return SumOverRows(
      logits, labels, denominator,
      [&](int64_t row, int32_t label, float scale, float* gradient) {
        return logic::SigmoidCrossEntropy(logits.data<float>()[row], label > 0,
                                          scale, gradient);
      });
}

absl::StatusOr<Loss> SoftmaxCrossEntropy(const Tensor& logits,
                                         const Tensor& labels,
                                         const Tensor& denominator) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(logits, "logits", {kAnyLength, kAnyLength}));
  const int64_t classes = logits.dim(1);
  return SumOverRows(
      logits, labels, denominator,
      [&](int64_t row, int32_t label, float scale, float* gradient) {
        return logic::SoftmaxCrossEntropy(logits.data<float>() + row * classes,
                                          classes, label, scale, gradient);
      });
}

absl::StatusOr<Loss> SmoothL1(const Tensor& predictions, const Tensor& targets,
                              const SmoothL1Weights& weights, float sigma,
                              const Tensor& denominator) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(predictions, "predictions", {kAnyLength, kAnyLength}));
  FRCNN_RETURN_IF_ERROR(RequireShape(targets, "targets", predictions.shape()));
  FRCNN_REQUIRE(sigma > 0, "smooth_l1_sigma must be positive");
  const int64_t rows = predictions.dim(0);
  const int64_t width = predictions.dim(1);
  for (const Tensor* parts : {&weights.inside, &weights.outside}) {
    if (!parts->defined()) continue;
    FRCNN_RETURN_IF_ERROR(RequireShape(*parts, "weights", {rows, kAnyLength}));
    FRCNN_REQUIRE(parts->dim(1) > 0 && width % parts->dim(1) == 0,
                  "the weights do not divide a row evenly");
  }
  const auto weight = [&](const Tensor& parts, int64_t i) {
    return parts.defined() ? parts.data<float>()[i * parts.dim(1) / width] : 1;
  };
  return SumOverRows(
      predictions, Tensor::Zeros({rows}, DType::kInt32), denominator,
      [&](int64_t row, int32_t, float scale, float* gradient) {
        float sum = 0;
        for (int64_t i = row * width; i < (row + 1) * width; ++i) {
          const float inside = weight(weights.inside, i);
          const float outside = weight(weights.outside, i);
          const float error = inside * (predictions.data<float>()[i] -
                                        targets.data<float>()[i]);
          sum +=
              outside * logic::SmoothL1(error, 1 / (sigma * sigma),
                                        inside * outside * scale, gradient++);
        }
        return sum;
      });
}

}  // namespace frcnn
