#include "frcnn/ops/cuda/conv_graph.h"

#include <optional>

namespace frcnn::cuda {
namespace {

using Computes = Convolution::Computes;
using Lengths = std::vector<int64_t>;

enum Id : int64_t {
  kInput = 1,
  kWeight,
  kOutput,
  kBias,
  kAddend,
  // Those that are never stored.
  kFirstVirtual
};

// The names that each pass has for the same things.
struct Pass {
  cudnnBackendDescriptorType_t operation;
  Descriptor::Name input, weight, output, convolution, alpha, beta;
};

// In the order of Computes.
constexpr Pass kPasses[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA}};

class GraphBuilder {
 public:
  GraphBuilder(const Convolution& convolution, DType type)
      : c_(convolution),
        type_(type == DType::kBFloat16 ? CUDNN_DATA_BFLOAT16
                                       : CUDNN_DATA_FLOAT),
        in_time_(c_.kernel.t > 1 || c_.stride.t > 1) {}

  std::vector<Descriptor> Build() && {
    const Fusion& fusion = c_.fusion;
    steps_left_ =
        (fusion.addend ? 1 : 0) + (fusion.bias ? 1 : 0) + (fusion.relu ? 1 : 0);
    const Pass& pass = kPasses[static_cast<int>(c_.computes)];
    const Volume weight = {c_.output_size.channels, c_.kernel,
                           c_.input_size.channels};
    Descriptor sums = NextResult();
    operations_.push_back(Descriptor(pass.operation)
                              .Set(pass.input, {Array(kInput, c_.input_size)})
                              .Set(pass.weight, {Array(kWeight, weight)})
                              .Set(pass.output, {sums})
                              .Set(pass.convolution, {Window()})
                              .Set(pass.alpha, CUDNN_TYPE_FLOAT, 1.f)
                              .Set(pass.beta, CUDNN_TYPE_FLOAT, 0.f)
                              .Finalize());
    // The order of cuDNN's precompiled fusion.
    if (fusion.addend)
      sums = Append(CUDNN_POINTWISE_ADD, sums, Array(kAddend, c_.output_size));
    if (fusion.bias) {
      sums = Append(CUDNN_POINTWISE_ADD, sums,
                    Array(kBias, {1, {}, c_.output_size.channels}));
    }
    if (fusion.relu) Append(CUDNN_POINTWISE_RELU_FWD, sums);
    return std::move(operations_);
  }

 private:
  // A kernel of one frame treats the frames as more images, for which cuDNN has
  // more engines.
  Lengths Axes(const Extent& extent) const {
    return in_time_ ? Lengths{extent.t, extent.h, extent.w}
                    : Lengths{extent.h, extent.w};
  }

  // cuDNN lists the channels second, and takes the layout from the strides.
  Descriptor Array(int64_t id, const Volume& size) const {
    Lengths lengths = Axes(size.extent);
    lengths.insert(
        lengths.begin(),
        {size.count * (in_time_ ? 1 : size.extent.t), size.channels});
    Lengths strides(lengths.size(), 1);
    strides[0] = size.channels;
    for (size_t axis = lengths.size() - 1; axis >= 2; --axis) {
      strides[axis] = strides[0];
      strides[0] *= lengths[axis];
    }
    const bool is_virtual = id >= kFirstVirtual;
    return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .Set(CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, id)
        .Set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE,
             is_virtual ? CUDNN_DATA_FLOAT : type_)
        .Set(CUDNN_ATTR_TENSOR_DIMENSIONS, lengths)
        .Set(CUDNN_ATTR_TENSOR_STRIDES, strides)
        .Set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, int64_t{16})
        .Set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, is_virtual)
        .Finalize();
  }

  Descriptor NextResult() {
    const int left = steps_left_--;
    return Array(left == 0 ? kOutput : kFirstVirtual + left, c_.output_size);
  }

  Descriptor Window() const {
    const Lengths padding = Axes(c_.padding);
    return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
        .Set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64,
             static_cast<int64_t>(padding.size()))
        .Set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE,
             CUDNN_DATA_FLOAT)
        .Set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
             CUDNN_CROSS_CORRELATION)
        .Set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, padding)
        .Set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, padding)
        .Set(CUDNN_ATTR_CONVOLUTION_DILATIONS, Axes({1, 1, 1}))
        .Set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, Axes(c_.stride))
        .Finalize();
  }

  Descriptor Append(cudnnPointwiseMode_t mode, const Descriptor& operand,
                    const std::optional<Descriptor>& other = std::nullopt) {
    Descriptor result = NextResult();
    Descriptor operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    operation
        .Set(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR,
             {Descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
                  .Set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE,
                       mode)
                  .Set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE,
                       CUDNN_DATA_FLOAT)
                  .Finalize()})
        .Set(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, {operand})
        .Set(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, {result});
    if (other) operation.Set(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, {*other});
    operations_.push_back(operation.Finalize());
    return result;
  }

  const Convolution& c_;
  const cudnnDataType_t type_;
  const bool in_time_;
  // Of the fusion.
  int steps_left_ = 0;
  std::vector<Descriptor> operations_;
};

}  // namespace

std::vector<Descriptor> DescribeConvolution(const Convolution& convolution,
                                            DType type) {
  return GraphBuilder(convolution, type).Build();
}

Descriptor BindConvolution(const Convolution& c, void* workspace) {
  std::vector<int64_t> ids;
  std::vector<const void*> addresses;
  for (const auto& [id, address] :
       std::initializer_list<std::pair<Id, const void*>>{
           {kInput, c.input},
           {kWeight, c.weight},
           {kOutput, c.output},
           {kBias, c.fusion.bias},
           {kAddend, c.fusion.addend}}) {
    if (!address) continue;
    ids.push_back(id);
    addresses.push_back(address);
  }
  return Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
      .Set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
      .SetArray(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
                std::ssize(addresses),
                static_cast<const void*>(addresses.data()))
      .Set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
      .Finalize();
}

}  // namespace frcnn::cuda
