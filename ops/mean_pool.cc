#include "frcnn/ops/mean_pool.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/extent.h"
#include "frcnn/ops/internal/pointwise.h"

namespace frcnn {

absl::StatusOr<Tensor> MeanPool(const Tensor& input) {
  FRCNN_ASSIGN_OR_RETURN(const Volume in, VolumeOf(input, "input"));
  FRCNN_REQUIRE(in.extent.size() > 0, "an empty map has no mean");
  Tensor output = input.NewEmpty({in.count, in.channels});
  SumRows(input, in.extent.size(), 1.f / in.extent.size(), output);
  return output;
}

absl::Status MeanPoolBackward(const Tensor& output_gradient,
                              const Tensor& input_gradient) {
  FRCNN_ASSIGN_OR_RETURN(const Volume in,
                         VolumeOf(input_gradient, "input gradient"));
  FRCNN_RETURN_IF_ERROR(RequireActivations(output_gradient, "output gradient",
                                           {in.count, in.channels}));
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({output_gradient, input_gradient}));
  const int width = PackWidth(in.channels, {output_gradient, input_gradient});
  Launch(device,
         SpreadRowsKernel{ViewActivations(output_gradient, width),
                          in.channels / width, in.extent.size(),
                          ViewActivations(input_gradient, width)},
         input_gradient.size() / width);
  return absl::OkStatus();
}

}  // namespace frcnn
