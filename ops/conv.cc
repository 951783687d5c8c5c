#include "frcnn/ops/conv.h"

#include <algorithm>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/direct_conv.h"
#include "frcnn/ops/cpu/windows.h"
#include "frcnn/ops/cpu/winograd_conv.h"
#include "frcnn/ops/internal/device_conv.h"

namespace frcnn {
namespace {

using cpu::Correlation;
using cpu::FilterMatrix;

absl::Status RequireOptional(const Tensor& tensor, std::string_view name,
                             const Shape& shape) {
  return tensor.defined() ? RequireActivations(tensor, name, shape)
                          : absl::OkStatus();
}

absl::Status CheckFilter(const Filter& filter) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(filter.weight, "weight", filter.weight.shape()));
  FRCNN_REQUIRE(filter.weight.rank() >= 2, "the weight has too few axes");
  if (filter.scale.defined())
    FRCNN_RETURN_IF_ERROR(
        RequireShape(filter.scale, "scale", {filter.weight.dim(0)}));
  return CommonDevice({filter.weight, filter.scale, filter.folded}).status();
}

ConvSizes SizesOf(const Correlation& forward) {
  return {forward.source, forward.result, forward.window};
}

// The forward pass, without its source's data.
absl::StatusOr<Correlation> ForwardProblem(const Shape& input_shape,
                                           const Filter& filter) {
  FRCNN_ASSIGN_OR_RETURN(const Volume input, VolumeOf(input_shape, "input"));
  FRCNN_ASSIGN_OR_RETURN(const Volume weight,
                         VolumeOf(filter.weight, "weight"));
  FRCNN_RETURN_IF_ERROR(CheckFilter(filter));
  FRCNN_REQUIRE(weight.channels == input.channels && filter.weight.size() > 0,
                "a weight of ", ToString(filter.weight.shape()),
                " does not fit an input of ", ToString(input_shape));
  Correlation problem = {.window = weight.extent, .source = input};
  for (int64_t Extent::* axis : {&Extent::t, &Extent::h, &Extent::w}) {
    const int64_t stride = filter.stride.*axis;
    const int64_t padding = filter.padding.*axis;
    const int64_t room = input.extent.*axis + 2 * padding - weight.extent.*axis;
    FRCNN_REQUIRE(
        stride > 0 && padding >= 0 && padding < weight.extent.*axis,
        "strides must be positive, and padding smaller than the kernel");
    FRCNN_REQUIRE(room >= 0, "a kernel of ", ToString(filter.weight.shape()),
                  " is larger than the padded input of ",
                  ToString(input_shape));
    problem.grid.*axis = room / stride + 1;
    problem.source_placement.step.*axis = stride;
    problem.source_placement.origin.*axis = -padding;
  }
  problem.result = {input.count, problem.grid, weight.count};
  FRCNN_REQUIRE(filter.weight.rank() <= std::ssize(input_shape),
                "the weight has more axes than the input");
  return problem;
}

FilterMatrix ForwardMatrix(const Correlation& forward, const Filter& filter) {
  return {filter.weight.data<float>(), filter.scale.data<float>(),
          forward.result.channels, forward.window.size(),
          forward.source.channels};
}

bool UsesWinograd(const Correlation& problem, const Filter& filter) {
  return filter.algorithm != ConvAlgorithm::kDirect &&
         cpu::SuitsWinograd(problem) &&
         (filter.algorithm == ConvAlgorithm::kWinograd ||
          cpu::GainsFromWinograd(problem));
}

void CountProducts(const Correlation& problem, const Filter& filter) {
  if (!Profile::IsRecording()) return;
  const auto products = UsesWinograd(problem, filter) ? cpu::WinogradProducts
                                                      : cpu::DirectProducts;
  CountWork({.flops = 2 * products(problem),
             .direct_flops = 2.0 * problem.rows() * problem.depth() *
                             problem.result.channels});
}

void CountBytes(std::initializer_list<const Tensor*> tensors) {
  for (const Tensor* tensor : tensors)
    CountWork({.bytes = 1.0 * sizeof(float) * tensor->size()});
}

void Correlate(const Correlation& problem, const Filter& filter,
               const FilterMatrix& matrix, const cpu::Epilogue& epilogue,
               const Tensor& result) {
  if (problem.rows() == 0) return;
  CountProducts(problem, filter);
  const auto correlate = UsesWinograd(problem, filter) ? cpu::WinogradCorrelate
                                                       : cpu::DirectCorrelate;
  correlate(problem, matrix, epilogue, result.data<float>());
}

// The input positions that equal `phase` modulo the stride all meet the same
// taps, so their gradient is a plain correlation with those taps, reversed.
void CorrelatePhase(const Correlation& forward, const Filter& filter,
                    const Extent& phase, const float* output_gradient,
                    const cpu::Epilogue& epilogue,
                    const Tensor& input_gradient) {
  Correlation problem = {
      .source_data = output_gradient,
      .source = forward.result,
      .result = forward.source,
      .result_placement = {.step = filter.stride, .origin = phase}};
  FilterMatrix matrix = ForwardMatrix(forward, filter);
  matrix.backward = true;
  matrix.backward_taps = {0};
  for (int64_t Extent::* axis : {&Extent::t, &Extent::h, &Extent::w}) {
    const int64_t stride = filter.stride.*axis;
    const int64_t kernel = forward.window.*axis;
    const int64_t padded = phase.*axis + filter.padding.*axis;
    const int64_t taps = CeilDiv(kernel - padded % stride, stride);
    problem.grid.*axis =
        CeilDiv(forward.source.extent.*axis - phase.*axis, stride);
    problem.window.*axis = taps;
    problem.source_placement.origin.*axis = padded / stride - (taps - 1);
    std::vector<int64_t> longer;
    for (const int64_t outer : matrix.backward_taps) {
      for (int64_t i = taps - 1; i >= 0; --i)
        longer.push_back(outer * kernel + padded % stride + i * stride);
    }
    matrix.backward_taps = std::move(longer);
  }
  Correlate(problem, filter, matrix, epilogue, input_gradient);
}

// The same for all phases at once: what each output position sends to each of
// its taps is one wide product, and then the taps are added up. That suits an
// input with too few channels to fill the kernel's columns, such as heatmaps.
void SpreadOverTaps(const Correlation& forward, const Filter& filter,
                    const float* output_gradient, const cpu::Epilogue& epilogue,
                    const Tensor& input_gradient) {
  const Tensor windows = Tensor::Empty({forward.rows(), forward.depth()});
  const Correlation product = {
      .grid = forward.grid,
      .source_data = output_gradient,
      .source = forward.result,
      .result = {forward.result.count, forward.grid, forward.depth()}};
  Correlate(product, filter,
            {filter.weight.data<float>(), filter.scale.data<float>(),
             forward.result.channels, /*taps=*/1, forward.depth(),
             /*backward=*/true, /*backward_taps=*/{0}},
            {}, windows);
  cpu::SumWindows(forward, windows.data<float>(), epilogue,
                  input_gradient.data<float>());
}

}  // namespace

absl::Status Fold(Filter& filter) {
  FRCNN_RETURN_IF_ERROR(CheckFilter(filter));
  if (filter.weight.device()) filter.folded = FoldFilter(filter);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Convolve(const Tensor& input, const Filter& filter,
                                const ConvEpilogue& epilogue) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(input, "input", input.shape()));
  FRCNN_ASSIGN_OR_RETURN(Correlation problem,
                         ForwardProblem(input.shape(), filter));
  const Shape shape = problem.result.ToShape(input.rank());
  FRCNN_RETURN_IF_ERROR(RequireOptional(epilogue.bias, "bias", {shape.back()}));
  FRCNN_RETURN_IF_ERROR(RequireOptional(epilogue.addend, "addend", shape));
  FRCNN_ASSIGN_OR_RETURN(
      const Device* device,
      CommonDevice({input, filter.weight, epilogue.bias, epilogue.addend}));
  if (device) return DeviceConvolve(SizesOf(problem), input, filter, epilogue);
  problem.source_data = input.data<float>();
  problem.precise = epilogue.precise;
  Tensor output = Tensor::Empty(shape);
  CountBytes({&input, &filter.weight, &epilogue.addend, &output});
  Correlate(problem, filter, ForwardMatrix(problem, filter),
            {.bias = epilogue.bias.data<float>(),
             .addend = epilogue.addend.data<float>(),
             .relu = epilogue.relu},
            output);
  return output;
}

absl::StatusOr<Tensor> ConvolveBackwardData(
    const Tensor& output_gradient, const Filter& filter,
    const Shape& input_shape, const ConvBackwardEpilogue& epilogue) {
  FRCNN_ASSIGN_OR_RETURN(const Correlation forward,
                         ForwardProblem(input_shape, filter));
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(output_gradient, "output gradient",
                         forward.result.ToShape(std::ssize(input_shape))));
  FRCNN_RETURN_IF_ERROR(
      RequireOptional(epilogue.accumulator, "accumulator", input_shape));
  FRCNN_RETURN_IF_ERROR(RequireOptional(epilogue.gate, "gate", input_shape));
  FRCNN_ASSIGN_OR_RETURN(const Device* device,
                         CommonDevice({output_gradient, filter.weight,
                                       epilogue.accumulator, epilogue.gate}));
  if (device)
    return DeviceConvolveBackwardData(SizesOf(forward), output_gradient, filter,
                                      epilogue);
  Tensor gradient = epilogue.accumulator.defined() ? epilogue.accumulator
                                                   : Tensor::Empty(input_shape);
  CountBytes({&output_gradient, &filter.weight, &epilogue.accumulator,
              &epilogue.gate, &gradient});
  const cpu::Epilogue after = {.addend = epilogue.accumulator.data<float>(),
                               .gate = epilogue.gate.data<float>()};
  if (forward.source.channels < 2 * cpu::kLine && filter.stride != Extent()) {
    SpreadOverTaps(forward, filter, output_gradient.data<float>(), after,
                   gradient);
    return gradient;
  }
  for (cpu::GridPoint phase(filter.stride, 0); phase.n == 0;
       phase.Advance(filter.stride)) {
    CorrelatePhase(forward, filter, phase.Placed({}),
                   output_gradient.data<float>(), after, gradient);
  }
  return gradient;
}

absl::StatusOr<Tensor> ConvolveBackwardWeights(const Tensor& output_gradient,
                                               const Filter& filter,
                                               const Tensor& input) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(input, "input", input.shape()));
  FRCNN_ASSIGN_OR_RETURN(Correlation problem,
                         ForwardProblem(input.shape(), filter));
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(output_gradient, "output gradient",
                         problem.result.ToShape(input.rank())));
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({output_gradient, filter.weight, input}));
  if (problem.rows() == 0)
    return Tensor::Zeros(filter.weight.shape(), DType::kFloat32, device);
  if (device)
    return DeviceConvolveBackwardWeights(SizesOf(problem), output_gradient,
                                         filter, input);
  problem.source_data = input.data<float>();
  CountProducts(problem, filter);
  CountBytes({&output_gradient, &input, &filter.weight});
  const auto differentiate = UsesWinograd(problem, filter)
                                 ? cpu::WinogradWeightGradient
                                 : cpu::DirectWeightGradient;
  return differentiate(problem, output_gradient.data<float>(),
                       filter.scale.data<float>())
      .Reshaped(filter.weight.shape());
}

}  // namespace frcnn
