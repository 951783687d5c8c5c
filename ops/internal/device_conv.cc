#include "frcnn/ops/internal/device_conv.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/accelerator.h"
#include "frcnn/ops/internal/pointwise.h"

namespace frcnn {
namespace {

using Computes = Convolution::Computes;

// The libraries' fast kernels need this alignment, which a slice may lack.
bool IsAligned(const Tensor& tensor) {
  return reinterpret_cast<uintptr_t>(tensor.address()) % 16 == 0;
}

// `tensor` as a library takes it.
Tensor Operand(const Tensor& tensor, DType type) {
  if (!tensor.defined() || (tensor.dtype() == type && IsAligned(tensor)))
    return tensor;
  Tensor copy = Tensor::Empty(tensor.shape(), type, tensor.device());
  Pointwise(tensor, {}, copy);
  return copy;
}

// One layer, on its device.
class Layer {
 public:
  Layer(const ConvSizes& sizes, const Filter& filter)
      : sizes_(sizes),
        filter_(filter),
        device_(Accelerator::Of(filter.weight.device())) {}

  DType type() const { return device_.activations(); }

  // Linear layers and 1x1 convolutions are matrix products.
  bool is_product() const {
    return sizes_.kernel == Extent() && filter_.stride == Extent();
  }

  // Only a product can give floats from bfloat16s.
  Tensor NewResult(const Shape& shape, bool floats) const {
    return Tensor::Empty(
        shape, floats && is_product() ? DType::kFloat32 : type(), &device_);
  }

  // False if the library has no kernel.
  bool Try(Computes computes, const Tensor& input, const Tensor& weight,
           const Tensor& output, const Fusion& fusion = {}) const {
    if (!is_product()) {
      return device_.Convolve({computes, sizes_.input, sizes_.output,
                               sizes_.kernel, filter_.stride, filter_.padding,
                               input.address(), weight.address(),
                               output.address(), fusion});
    }
    const auto multiply = [&](const Tensor& a, const Tensor& b,
                              const Tensor& result, Product product) {
      product.a = a.address();
      product.b = b.address();
      product.result = result.address();
      product.result_type = result.dtype();
      product.fusion = fusion;
      return device_.Multiply(product);
    };
    const int64_t pixels = sizes_.input.positions();
    const int64_t in = sizes_.input.channels;
    const int64_t out = sizes_.output.channels;
    if (computes == Computes::kOutput) {
      return multiply(
          input, weight, output,
          {.rows = pixels, .columns = out, .depth = in, .b_transposed = true});
    }
    if (computes == Computes::kInput) {
      return multiply(output, weight, input,
                      {.rows = pixels, .columns = in, .depth = out});
    }
    return multiply(
        output, input, weight,
        {.rows = out, .columns = in, .depth = pixels, .a_transposed = true});
  }

  absl::Status Run(Computes computes, const Tensor& input, const Tensor& weight,
                   const Tensor& output) const {
    if (Try(computes, input, weight, output)) return absl::OkStatus();
    return absl::UnimplementedError(absl::StrCat(
        device_.name(), " has no kernel for a weight of ",
        ToString(weight.shape()), " on an input of ", ToString(input.shape())));
  }

 private:
  const ConvSizes& sizes_;
  const Filter& filter_;
  Accelerator& device_;
};

// `sums` as floats, with `steps` applied.
Tensor FinishAsFloats(const Tensor& sums, const PointwiseSteps& steps) {
  Tensor result =
      sums.dtype() == DType::kFloat32
          ? sums
          : Tensor::Empty(sums.shape(), DType::kFloat32, sums.device());
  Pointwise(sums, steps, result);
  return result;
}

}  // namespace

Tensor FoldFilter(const Filter& filter) {
  if (filter.folded.defined()) return filter.folded;
  Device* device = filter.weight.device();
  if (!filter.scale.defined())
    return Operand(filter.weight, device->activations());
  Tensor folded =
      Tensor::Empty(filter.weight.shape(), device->activations(), device);
  Pointwise(filter.weight, {.scales = filter.scale}, folded);
  return folded;
}

absl::StatusOr<Tensor> DeviceConvolve(const ConvSizes& sizes,
                                      const Tensor& input, const Filter& filter,
                                      const ConvEpilogue& epilogue) {
  const Layer layer(sizes, filter);
  Tensor output =
      layer.NewResult(sizes.output.ToShape(input.rank()), epilogue.floats);
  const PointwiseSteps steps = {
      .bias = epilogue.bias, .addend = epilogue.addend, .relu = epilogue.relu};
  if (output.size() > 0) {
    const Tensor x = Operand(input, layer.type());
    const Tensor weight = FoldFilter(filter);
    if (!epilogue.floats || output.dtype() == DType::kFloat32) {
      const Tensor bias = Operand(epilogue.bias, output.dtype());
      const Tensor addend = Operand(epilogue.addend, output.dtype());
      if (layer.Try(Computes::kOutput, x, weight, output,
                    {bias.address(), addend.address(), epilogue.relu}))
        return output;
    }
    FRCNN_RETURN_IF_ERROR(layer.Run(Computes::kOutput, x, weight, output));
  }
  if (epilogue.floats) return FinishAsFloats(output, steps);
  Pointwise(output, steps, output);
  return output;
}

absl::StatusOr<Tensor> DeviceConvolveBackwardData(
    const ConvSizes& sizes, const Tensor& output_gradient, const Filter& filter,
    const ConvBackwardEpilogue& epilogue) {
  const Layer layer(sizes, filter);
  Tensor sums = layer.NewResult(sizes.input.ToShape(output_gradient.rank()),
                                /*floats=*/false);
  if (sums.size() > 0) {
    FRCNN_RETURN_IF_ERROR(layer.Run(Computes::kInput, sums, FoldFilter(filter),
                                    Operand(output_gradient, layer.type())));
  }
  if (!epilogue.accumulator.defined() && !epilogue.gate.defined()) return sums;
  Tensor result = epilogue.accumulator.defined() ? epilogue.accumulator : sums;
  Pointwise(sums, {.addend = epilogue.accumulator, .gate = epilogue.gate},
            result);
  return result;
}

absl::StatusOr<Tensor> DeviceConvolveBackwardWeights(
    const ConvSizes& sizes, const Tensor& output_gradient, const Filter& filter,
    const Tensor& input) {
  const Layer layer(sizes, filter);
  Tensor sums = layer.NewResult(filter.weight.shape(), /*floats=*/true);
  FRCNN_RETURN_IF_ERROR(layer.Run(Computes::kWeight,
                                  Operand(input, layer.type()), sums,
                                  Operand(output_gradient, layer.type())));
  if (sums.dtype() == DType::kFloat32 && !filter.scale.defined()) return sums;
  return FinishAsFloats(sums, {.scales = filter.scale});
}

}  // namespace frcnn
