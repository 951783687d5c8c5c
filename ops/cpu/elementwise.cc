#include "frcnn/ops/elementwise.h"

#include <algorithm>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/add_rows.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/elementwise.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

void Fold(const float* weight, const float* bias, const float* mean,
          const float* variance, float epsilon, int64_t count, float* scale,
          float* shift) {
  ForEachVector(0, count, [&](auto at) {
    const Vector factor = at.Load(weight) / hn::Sqrt(at.Load(variance) +
                                                     hn::Set(kFloats, epsilon));
    at.Store(factor, scale);
    at.Store(at.Load(bias) - at.Load(mean) * factor, shift);
  });
}

void GateRange(const float* output, int64_t begin, int64_t end,
               float* gradient) {
  ForEachVector(begin, end, [&](auto at) {
    at.Store(Gate(at.Load(gradient), at.Load(output)), gradient);
  });
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn {

HWY_EXPORT(Fold);
HWY_EXPORT(GateRange);

constexpr int64_t kFloatsPerTask = 1 << 16;

absl::Status AddInto(const Tensor& term, const Tensor& sum) {
  FRCNN_RETURN_IF_ERROR(RequireShape(term, "term", sum.shape()));
  FRCNN_RETURN_IF_ERROR(RequireShape(sum, "sum", term.shape()));
  ParallelForRanges(sum.size(), kFloatsPerTask,
                    [&](int64_t begin, int64_t end) {
                      cpu::AddRows(term.data<float>() + begin, 1, end - begin,
                                   sum.data<float>() + begin);
                    });
  return absl::OkStatus();
}

absl::Status ReluBackward(const Tensor& output, const Tensor& gradient) {
  FRCNN_RETURN_IF_ERROR(RequireShape(output, "output", gradient.shape()));
  FRCNN_RETURN_IF_ERROR(RequireShape(gradient, "gradient", output.shape()));
  ParallelForRanges(
      output.size(), kFloatsPerTask, [&](int64_t begin, int64_t end) {
        HWY_DYNAMIC_DISPATCH(GateRange)(output.data<float>(), begin, end,
                                        gradient.data<float>());
      });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> SumPerChannel(const Tensor& input) {
  FRCNN_RETURN_IF_ERROR(RequireShape(input, "input", input.shape()));
  FRCNN_REQUIRE(input.rank() > 0, "the input has no channel axis");
  constexpr int64_t kRowsPerTask = 512;
  const int64_t channels = input.dim(-1);
  const int64_t rows = input.size() / std::max<int64_t>(channels, 1);
  const Tensor parts = Tensor::Zeros({CeilDiv(rows, kRowsPerTask), channels});
  ParallelForRanges(rows, kRowsPerTask, [&](int64_t begin, int64_t end) {
    cpu::AddRows(input.data<float>() + begin * channels, end - begin, channels,
                 parts.data<float>() + begin / kRowsPerTask * channels);
  });
  Tensor sums = Tensor::Zeros({channels});
  cpu::AddRows(parts.data<float>(), parts.dim(0), channels, sums.data<float>());
  return sums;
}

absl::StatusOr<Affine> FoldBatchNorm(const Tensor& weight, const Tensor& bias,
                                     const Tensor& mean, const Tensor& variance,
                                     float epsilon) {
  for (const Tensor* tensor : {&weight, &bias, &mean, &variance}) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(*tensor, "each tensor of a batch norm", weight.shape()));
  }
  Affine folded = {Tensor::Empty(weight.shape()),
                   Tensor::Empty(weight.shape())};
  HWY_DYNAMIC_DISPATCH(Fold)(weight.data<float>(), bias.data<float>(),
                             mean.data<float>(), variance.data<float>(),
                             epsilon, weight.size(), folded.scale.data<float>(),
                             folded.shift.data<float>());
  return folded;
}

}  // namespace frcnn
#endif  // HWY_ONCE
