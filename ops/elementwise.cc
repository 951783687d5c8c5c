#include "frcnn/ops/elementwise.h"

#include <algorithm>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/add_rows.h"
#include "frcnn/ops/internal/pointwise.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/elementwise.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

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

HWY_EXPORT(GateRange);

constexpr int64_t kFloatsPerTask = 1 << 16;

absl::StatusOr<Tensor> Convert(const Tensor& input, DType type) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(input, "input", input.shape()));
  if (input.dtype() == type) return input;
  FRCNN_REQUIRE(
      type == DType::kFloat32 || (type == DType::kBFloat16 && input.device()),
      "activations are float32 or, on a device, bfloat16");
  Tensor output = Tensor::Empty(input.shape(), type, input.device());
  Pointwise(input, {}, output);
  return output;
}

absl::StatusOr<Tensor> Scaled(const Tensor& input, float factor) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(input, "input", input.shape()));
  Tensor output = input.NewEmpty(input.shape());
  Pointwise(input.Reshaped({1, input.size()}),
            {.scales = Tensor::Full({1}, factor, input.device())}, output);
  return output;
}

absl::StatusOr<Tensor> AddBias(const Tensor& input, const Tensor& bias,
                               bool relu, bool floats) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(input, "input", input.shape()));
  FRCNN_REQUIRE(input.rank() > 0, "the input has no channel axis");
  FRCNN_RETURN_IF_ERROR(RequireShape(bias, "bias", {input.dim(-1)}));
  FRCNN_RETURN_IF_ERROR(CommonDevice({input, bias}).status());
  Tensor output = floats && input.dtype() != DType::kFloat32
                      ? bias.NewEmpty(input.shape())
                      : input;
  Pointwise(input, {.bias = bias, .relu = relu}, output);
  return output;
}

absl::Status AddInto(const Tensor& term, const Tensor& sum) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(term, "term", sum.shape()));
  FRCNN_RETURN_IF_ERROR(RequireActivations(sum, "sum", term.shape()));
  FRCNN_ASSIGN_OR_RETURN(const Device* device, CommonDevice({term, sum}));
  if (device) {
    Pointwise(term, {.addend = sum}, sum);
    return absl::OkStatus();
  }
  ParallelForRanges(sum.size(), kFloatsPerTask,
                    [&](int64_t begin, int64_t end) {
                      cpu::AddRows(term.data<float>() + begin, 1, end - begin,
                                   sum.data<float>() + begin);
                    });
  return absl::OkStatus();
}

absl::Status ReluBackward(const Tensor& output, const Tensor& gradient) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(output, "output", gradient.shape()));
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(gradient, "gradient", output.shape()));
  FRCNN_ASSIGN_OR_RETURN(const Device* device,
                         CommonDevice({output, gradient}));
  if (device) {
    Pointwise(gradient, {.gate = output}, gradient);
    return absl::OkStatus();
  }
  ParallelForRanges(
      output.size(), kFloatsPerTask, [&](int64_t begin, int64_t end) {
        HWY_DYNAMIC_DISPATCH(GateRange)(output.data<float>(), begin, end,
                                        gradient.data<float>());
      });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> SumPerChannel(const Tensor& input) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(input, "input", input.shape()));
  FRCNN_REQUIRE(input.rank() > 0, "the input has no channel axis");
  constexpr int64_t kRowsPerTask = 512;
  const int64_t channels = input.dim(-1);
  const int64_t rows = input.size() / std::max<int64_t>(channels, 1);
  if (input.device()) {
    // Short runs make many threads, at the cost of a few more launches.
    constexpr int64_t kRun = 32;
    Tensor sums =
        Tensor::Empty({std::max<int64_t>(CeilDiv(rows, kRun), 1), channels},
                      DType::kFloat32, input.device());
    SumRows(input, kRun, 1, sums);
    if (sums.dim(0) > 1) return SumPerChannel(sums);
    return sums.Reshaped({channels});
  }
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
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({weight, bias, mean, variance}));
  Affine folded = {weight.NewEmpty(weight.shape()),
                   weight.NewEmpty(weight.shape())};
  Launch(device,
         FoldBatchNormKernel{weight.address<float>(), bias.address<float>(),
                             mean.address<float>(), variance.address<float>(),
                             epsilon, folded.scale.address<float>(),
                             folded.shift.address<float>()},
         weight.size());
  return folded;
}

}  // namespace frcnn
#endif  // HWY_ONCE
