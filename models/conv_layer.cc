#include "frcnn/models/conv_layer.h"

#include <cmath>
#include <utility>

#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/elementwise.h"

namespace frcnn {

namespace {

absl::Status SendToInput(const Tensor& gradient, const Filter& filter,
                         const Variable& input) {
  Tensor sum = input.gradient->Take();
  if (sum.defined()) sum = sum.Reshaped(input.value.shape());
  FRCNN_ASSIGN_OR_RETURN(
      sum,
      ConvolveBackwardData(gradient, filter, input.value.shape(),
                           {.accumulator = sum,
                            .gate = input.rectified ? input.value : Tensor()}));
  input.gradient->Restore(sum, input.rectified);
  return absl::OkStatus();
}

}  // namespace

Shape KernelShape(int64_t outputs, int taps, int side, int64_t inputs) {
  if (taps > 1) return {outputs, taps, side, side, inputs};
  return {outputs, side, side, inputs};
}

ConvLayer::ConvLayer(Parameters& parameters, const ConvSpec& spec)
    : stride_(spec.stride), padding_(spec.padding), predicts_(spec.predicts) {
  const auto declare = [&](const auto& layer, const char* suffix,
                           ParameterSpec parameter) {
    parameter.name = layer.name + suffix;
    for (const std::string& name : layer.pretrained_names)
      parameter.pretrained_names.push_back(name + suffix);
    return parameters.Declare(parameter);
  };
  double fan_in = 1;
  for (size_t axis = 1; axis < spec.shape.size(); ++axis)
    fan_in *= spec.shape[axis];
  weight_ = declare(spec, ".weight",
                    {.shape = spec.shape,
                     .init = {.deviation = spec.deviation.value_or(
                                  std::sqrt(spec.gain / fan_in))},
                     .trained = spec.trained,
                     .flat_in_files = spec.flat_in_files,
                     .rows_per_class = spec.rows_per_class,
                     .folded = spec.folded});
  if (!spec.norm) {
    bias_ = declare(spec, ".bias",
                    {.shape = {spec.shape[0]},
                     .trained = spec.trained,
                     .rows_per_class = spec.rows_per_class,
                     .folded = spec.folded});
    return;
  }
  const FrozenNormSpec& norm = *spec.norm;
  const auto frozen = [&](const char* suffix, float value) {
    return declare(
        norm, suffix,
        {.shape = {spec.shape[0]}, .init = {.mean = value}, .trained = false});
  };
  norm_weight_ = frozen(".weight", norm.initial_weight);
  bias_ = frozen(".bias", 0);
  norm_mean_ = frozen(".running_mean", 0);
  norm_variance_ = frozen(".running_var", 1);
  norm_epsilon_ = norm.epsilon;
}

absl::StatusOr<Variable> ConvLayer::Forward(const Variable& input, Tape* tape,
                                            const Fused& fused) const {
  FRCNN_ASSIGN_OR_RETURN(const Volume kernel,
                         VolumeOf(weight_->value, weight_->spec.name));
  return Apply(
      input, input.value.shape(),
      {.weight = weight_->value,
       .stride = {1, stride_, stride_},
       .padding = {kernel.extent.t / 2, padding_.value_or(kernel.extent.h / 2),
                   padding_.value_or(kernel.extent.w / 2)}},
      tape, fused);
}

absl::StatusOr<Variable> ConvLayer::ForwardWindows(const Variable& windows,
                                                   Tape* tape,
                                                   const Fused& fused) const {
  FRCNN_ASSIGN_OR_RETURN(const Volume kernel,
                         VolumeOf(weight_->value, weight_->spec.name));
  const int64_t length = kernel.extent.size() * kernel.channels;
  FRCNN_REQUIRE(windows.value.rank() >= 2 &&
                    windows.value.size() == windows.value.dim(0) * length,
                weight_->spec.name, " does not fit windows of ",
                ToString(windows.value.shape()));
  return Apply(windows, {windows.value.dim(0), length},
               {.weight = weight_->value.Reshaped({kernel.count, length})},
               tape, fused);
}

absl::StatusOr<Variable> ConvLayer::ForwardPatches(const Variable& patches,
                                                   Tape* tape,
                                                   const Fused& fused) const {
  FRCNN_ASSIGN_OR_RETURN(const Volume kernel,
                         VolumeOf(weight_->value, weight_->spec.name));
  FRCNN_REQUIRE(patches.value.rank() >= 4, "patches have rows and columns");
  const auto as_one_cell = [](Shape shape) {
    shape.back() *=
        std::exchange(shape.end()[-3], 1) * std::exchange(shape.end()[-2], 1);
    return shape;
  };
  return Apply(
      patches, as_one_cell(patches.value.shape()),
      {.weight = weight_->value.Reshaped(as_one_cell(weight_->spec.shape)),
       .padding = {kernel.extent.t / 2, 0, 0}},
      tape, fused);
}

absl::StatusOr<Variable> ConvLayer::Apply(const Variable& input,
                                          const Shape& input_shape,
                                          Filter filter, Tape* tape,
                                          const Fused& fused) const {
  const ProfiledPart profiled(weight_->spec.layer());
  Variable x = input.Reshaped(input_shape);
  ConvEpilogue epilogue = {
      .bias = bias_->value,
      .addend = fused.addend ? fused.addend->value : Tensor(),
      .relu = fused.relu,
      .floats = predicts_,
      .precise = tape != nullptr};
  if (norm_weight_) {
    FRCNN_ASSIGN_OR_RETURN(
        const Affine folded,
        FoldBatchNorm(norm_weight_->value, bias_->value, norm_mean_->value,
                      norm_variance_->value, norm_epsilon_));
    filter.scale = folded.scale;
    epilogue.bias = folded.shift;
  }
  FRCNN_RETURN_IF_ERROR(Fold(filter));
  Variable output = {.rectified = fused.relu};
  FRCNN_ASSIGN_OR_RETURN(output.value, Convolve(x.value, filter, epilogue));

  std::shared_ptr<Gradient> addend =
      fused.addend ? fused.addend->gradient : nullptr;
  if (!tape || !(weight_->spec.trained || x.gradient || addend)) return output;
  tape->Record(
      output,
      [weight = weight_, bias = bias_, filter = std::move(filter),
       x = std::move(x),
       addend = std::move(addend)](const Tensor& gradient) -> absl::Status {
        if (weight->spec.trained) {
          FRCNN_ASSIGN_OR_RETURN(
              const Tensor term,
              ConvolveBackwardWeights(gradient, filter, x.value));
          FRCNN_RETURN_IF_ERROR(weight->gradient.Add(term));
        }
        if (bias->spec.trained) {
          FRCNN_ASSIGN_OR_RETURN(const Tensor term, SumPerChannel(gradient));
          FRCNN_RETURN_IF_ERROR(bias->gradient.Add(term));
        }
        if (x.gradient) FRCNN_RETURN_IF_ERROR(SendToInput(gradient, filter, x));
        // Last, because it gives the tensor away.
        return addend ? addend->Add(gradient) : absl::OkStatus();
      },
      {&weight_->gradient, &bias_->gradient});
  return output;
}

}  // namespace frcnn
