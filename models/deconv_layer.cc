#include "frcnn/models/deconv_layer.h"

#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/conv.h"
#include "frcnn/ops/elementwise.h"

namespace frcnn {

DeconvLayer::DeconvLayer(Parameters& parameters, const DeconvSpec& spec)
    : predicts_(spec.predicts_keypoints),
      weight_(parameters.Declare(
          {.name = spec.name + ".weight",
           .shape = {spec.inputs, spec.kernel, spec.kernel, spec.outputs},
           .init = {.deviation = spec.deviation},
           .per_keypoint = predicts_})),
      bias_(parameters.Declare({.name = spec.name + ".bias",
                                .shape = {spec.outputs},
                                .per_keypoint = predicts_})) {}

absl::StatusOr<Variable> DeconvLayer::Forward(const Variable& input,
                                              Tape* tape) const {
  const ProfiledPart profiled(weight_->spec.layer());
  const Shape& kernel = weight_->spec.shape;
  FRCNN_RETURN_IF_ERROR(RequireActivations(
      input.value, "input", {kAnyLength, kAnyLength, kAnyLength, kernel[0]}));
  const int64_t padding = kernel[1] / 2 - 1;
  Filter filter = {.weight = weight_->value,
                   .stride = {1, 2, 2},
                   .padding = {0, padding, padding}};
  FRCNN_RETURN_IF_ERROR(Fold(filter));
  const Tensor& x = input.value;
  Variable output = {.rectified = !predicts_};
  FRCNN_ASSIGN_OR_RETURN(
      output.value,
      ConvolveBackwardData(x, filter,
                           {x.dim(0), 2 * x.dim(1), 2 * x.dim(2), kernel[3]}));
  FRCNN_ASSIGN_OR_RETURN(
      output.value, AddBias(output.value, bias_->value, /*relu=*/!predicts_,
                            /*floats=*/predicts_));
  if (!tape) return output;
  tape->Record(output,
               [weight = weight_, bias = bias_, filter,
                input](const Tensor& gradient) -> absl::Status {
                 FRCNN_ASSIGN_OR_RETURN(
                     Tensor term,
                     ConvolveBackwardWeights(input.value, filter, gradient));
                 FRCNN_RETURN_IF_ERROR(weight->gradient.Add(term));
                 FRCNN_ASSIGN_OR_RETURN(term, SumPerChannel(gradient));
                 FRCNN_RETURN_IF_ERROR(bias->gradient.Add(term));
                 if (!input.gradient) return absl::OkStatus();
                 FRCNN_ASSIGN_OR_RETURN(term, Convolve(gradient, filter));
                 return input.gradient->Add(term);
               },
               {&weight_->gradient, &bias_->gradient});
  return output;
}

}  // namespace frcnn
