#include "frcnn/ops/update.h"

#include <cmath>
#include <initializer_list>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/update.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

float SumOfSquares(const float* values, int64_t begin, int64_t end) {
  Vector sum = hn::Zero(kFloats);
  ForEachVector(begin, end, [&](auto at) {
    sum = hn::MulAdd(at.Load(values), at.Load(values), sum);
  });
  return hn::ReduceSum(kFloats, sum);
}

void SgdRange(SgdRule rule, float rate, float scale, int64_t begin, int64_t end,
              const float* gradient, float* velocity, float* weight) {
  ForEachVector(begin, end, [&](auto at) {
    const Vector w = at.Load(weight);
    const Vector push =
        hn::MulAdd(All(rule.weight_decay), w, All(scale) * at.Load(gradient));
    const Vector v = hn::MulAdd(All(rule.momentum), at.Load(velocity), push);
    at.Store(v, velocity);
    at.Store(hn::NegMulAdd(All(rate), v, w), weight);
  });
}

void AdamWRange(AdamWRule rule, float rate, float scale, float number,
                int64_t begin, int64_t end, const float* gradient, float* mean,
                float* mean_square, float* weight) {
  const float step = rate / (1 - std::pow(rule.beta1, number));
  const float square_scale = 1 / (1 - std::pow(rule.beta2, number));
  ForEachVector(begin, end, [&](auto at) {
    const Vector g = All(scale) * at.Load(gradient);
    const Vector m =
        hn::MulAdd(All(rule.beta1), at.Load(mean), All(1 - rule.beta1) * g);
    const Vector v = hn::MulAdd(All(rule.beta2), at.Load(mean_square),
                                All(1 - rule.beta2) * g * g);
    at.Store(m, mean);
    at.Store(v, mean_square);
    const Vector direction =
        m / (hn::Sqrt(All(square_scale) * v) + All(rule.epsilon));
    at.Store(hn::NegMulAdd(All(step), direction,
                           All(1 - rate * rule.weight_decay) * at.Load(weight)),
             weight);
  });
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn {
namespace {

HWY_EXPORT(SumOfSquares);
HWY_EXPORT(SgdRange);
HWY_EXPORT(AdamWRange);

constexpr int64_t kFloatsPerTask = 1 << 15;

// Calls update(rate, the gradient's scale, begin, end) over `weight`, unless
// the step is to be skipped.
template <typename Update>
absl::Status UpdateRanges(const UpdateStep& step, const Tensor& weight,
                          std::initializer_list<Tensor> others, Update update) {
  FRCNN_RETURN_IF_ERROR(RequireShape(weight, "weight", weight.shape()));
  for (const Tensor& other : others) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(other, "each gradient and state", weight.shape()));
  }
  for (const Tensor& scalar : {step.rate, step.number, step.gradient_norm}) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(scalar, "each of the step's tensors", {}));
  }
  const float norm = *step.gradient_norm.data<float>();
  if (!std::isfinite(norm)) return absl::OkStatus();
  const float scale =
      step.max_gradient_norm > 0 && norm > step.max_gradient_norm
          ? step.max_gradient_norm / norm
          : 1;
  ParallelForRanges(weight.size(), kFloatsPerTask,
                    [&](int64_t begin, int64_t end) {
                      update(*step.rate.data<float>(), scale, begin, end);
                    });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tensor> GradientNorm(std::span<const Tensor> gradients,
                                    std::span<const Tensor> losses) {
  double squares = 0;
  for (const Tensor& gradient : gradients) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(gradient, "each gradient", gradient.shape()));
    std::vector<float> parts(CeilDiv(gradient.size(), kFloatsPerTask));
    ParallelForRanges(
        gradient.size(), kFloatsPerTask, [&](int64_t begin, int64_t end) {
          parts[begin / kFloatsPerTask] = HWY_DYNAMIC_DISPATCH(SumOfSquares)(
              gradient.data<float>(), begin, end);
        });
    for (const float part : parts) squares += part;
  }
  for (const Tensor& loss : losses) {
    FRCNN_RETURN_IF_ERROR(RequireShape(loss, "each loss", {}));
    if (!std::isfinite(*loss.data<float>())) squares = NAN;
  }
  return Tensor::Full<float>({}, std::sqrt(squares));
}

absl::Status SgdUpdate(const SgdRule& rule, const UpdateStep& step,
                       const Tensor& gradient, const Tensor& velocity,
                       const Tensor& weight) {
  return UpdateRanges(step, weight, {gradient, velocity},
                      [&](float rate, float scale, int64_t begin, int64_t end) {
                        HWY_DYNAMIC_DISPATCH(SgdRange)(
                            rule, rate, scale, begin, end,
                            gradient.data<float>(), velocity.data<float>(),
                            weight.data<float>());
                      });
}

absl::Status AdamWUpdate(const AdamWRule& rule, const UpdateStep& step,
                         const Tensor& gradient, const Tensor& mean,
                         const Tensor& mean_square, const Tensor& weight) {
  return UpdateRanges(step, weight, {gradient, mean, mean_square},
                      [&](float rate, float scale, int64_t begin, int64_t end) {
                        HWY_DYNAMIC_DISPATCH(AdamWRange)(
                            rule, rate, scale, *step.number.data<float>(),
                            begin, end, gradient.data<float>(),
                            mean.data<float>(), mean_square.data<float>(),
                            weight.data<float>());
                      });
}

}  // namespace frcnn
#endif  // HWY_ONCE
