// The passes of ../conv.h on a device, for arguments that it has checked.

#ifndef FRCNN_OPS_INTERNAL_DEVICE_CONV_H_
#define FRCNN_OPS_INTERNAL_DEVICE_CONV_H_

#include "absl/status/statusor.h"
#include "frcnn/ops/conv.h"
#include "frcnn/ops/extent.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct ConvSizes {
  Volume input;
  Volume output;
  Extent kernel;
};

// The weight times its scale, in its device's type of activations.
Tensor FoldFilter(const Filter& filter);

absl::StatusOr<Tensor> DeviceConvolve(const ConvSizes& sizes,
                                      const Tensor& input, const Filter& filter,
                                      const ConvEpilogue& epilogue);

absl::StatusOr<Tensor> DeviceConvolveBackwardData(
    const ConvSizes& sizes, const Tensor& output_gradient, const Filter& filter,
    const ConvBackwardEpilogue& epilogue);

absl::StatusOr<Tensor> DeviceConvolveBackwardWeights(
    const ConvSizes& sizes, const Tensor& output_gradient, const Filter& filter,
    const Tensor& input);

}  // namespace frcnn

#endif  // FRCNN_OPS_INTERNAL_DEVICE_CONV_H_
