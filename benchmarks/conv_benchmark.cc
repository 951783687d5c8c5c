// Times each pass of our convolutions beside oneDNN's, on the layers of a
// ResNet-50 FPN at 2x600x800, and prints GFLOP/s of direct arithmetic.
//
//   conv_benchmark [--avx2] [--ours]
//
// oneDNN gets channels-last activations, as the rest of a model needs, and
// converts the weights in each call, as it must when they change every step.
// Creating its primitives, needed for each new image size, is timed apart.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <span>
#include <string_view>
#include <unordered_map>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_format.h"
#include "frcnn/ops/conv.h"
#include "frcnn/tensor/testing.h"
#include "hwy/targets.h"
#include "oneapi/dnnl/dnnl.hpp"

namespace frcnn {
namespace {

struct Layer {
  std::string_view name;
  int64_t images, height, width, inputs, outputs, kernel, stride;
};

constexpr Layer kLayers[] = {
    {"stem", 2, 608, 800, 3, 64, 7, 2},
    {"res2 1x1", 2, 152, 200, 64, 256, 1, 1},
    {"res2 3x3", 2, 152, 200, 64, 64, 3, 1},
    {"res3 3x3/2", 2, 152, 200, 128, 128, 3, 2},
    {"res3 1x1", 2, 76, 100, 512, 128, 1, 1},
    {"res3 3x3", 2, 76, 100, 128, 128, 3, 1},
    {"res4 1x1/2", 2, 76, 100, 512, 1024, 1, 2},
    {"res4 1x1", 2, 38, 50, 256, 1024, 1, 1},
    {"res4 3x3", 2, 38, 50, 256, 256, 3, 1},
    {"res5 1x1", 2, 19, 25, 2048, 512, 1, 1},
    {"res5 3x3", 2, 19, 25, 512, 512, 3, 1},
    {"P2 3x3", 2, 152, 200, 256, 256, 3, 1},
    {"fc6", 2, 16, 32, 12544, 1024, 1, 1},
};

double Seconds(absl::FunctionRef<void()> work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

double BestSeconds(absl::FunctionRef<void()> work) {
  double best = Seconds(work);
  double total = 0;
  for (int run = 0; run < 2 || total < 0.05; ++run) {
    const double seconds = Seconds(work);
    best = std::min(best, seconds);
    total += seconds;
  }
  return best;
}

struct Times {
  double forward, data, weights, creation = 0;
};

Times TimeOneDnn(const Layer& layer, const Tensor& input, const Tensor& weight,
                 const Tensor& output) {
  using dnnl::memory;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  const auto wrap = [&](const Tensor& t) {
    return memory({{t.dim(0), t.dim(3), t.dim(1), t.dim(2)},
                   memory::data_type::f32,
                   memory::format_tag::nhwc},
                  engine, t.data<float>());
  };
  memory x = wrap(input);
  memory w = wrap(weight);
  memory y = wrap(output);
  const memory::desc any(w.get_desc().get_dims(), memory::data_type::f32,
                         memory::format_tag::any);
  const memory::dims stride(2, layer.stride);
  const memory::dims pad(2, layer.kernel / 2);
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  dnnl::convolution_forward::primitive_desc forward_plan;
  dnnl::primitive forward;
  dnnl::primitive data;
  dnnl::primitive weights;
  memory::desc data_layout;
  memory::desc weights_layout;
  const double creation = Seconds([&] {
    forward_plan = {engine,  dnnl::prop_kind::forward_training,
                    kDirect, x.get_desc(),
                    any,     y.get_desc(),
                    stride,  pad,
                    pad};
    const dnnl::convolution_backward_data::primitive_desc data_plan(
        engine, kDirect, x.get_desc(), any, y.get_desc(), stride, pad, pad,
        forward_plan);
    const dnnl::convolution_backward_weights::primitive_desc weights_plan(
        engine, kDirect, x.get_desc(), any, y.get_desc(), stride, pad, pad,
        forward_plan);
    forward = dnnl::convolution_forward(forward_plan);
    data = dnnl::convolution_backward_data(data_plan);
    weights = dnnl::convolution_backward_weights(weights_plan);
    data_layout = data_plan.weights_desc();
    weights_layout = weights_plan.diff_weights_desc();
  });
  const auto time = [&](const dnnl::primitive& pass, const memory::desc& layout,
                        int x_role, int w_role, int y_role) {
    memory packed(layout, engine);
    const bool writes_weights = w_role == DNNL_ARG_DIFF_WEIGHTS;
    return BestSeconds([&] {
      if (!writes_weights) dnnl::reorder(w, packed).execute(stream, w, packed);
      pass.execute(stream, {{x_role, x}, {w_role, packed}, {y_role, y}});
      if (writes_weights) dnnl::reorder(packed, w).execute(stream, packed, w);
      stream.wait();
    });
  };
  return {time(forward, forward_plan.weights_desc(), DNNL_ARG_SRC,
               DNNL_ARG_WEIGHTS, DNNL_ARG_DST),
          time(data, data_layout, DNNL_ARG_DIFF_SRC, DNNL_ARG_WEIGHTS,
               DNNL_ARG_DIFF_DST),
          time(weights, weights_layout, DNNL_ARG_SRC, DNNL_ARG_DIFF_WEIGHTS,
               DNNL_ARG_DIFF_DST),
          creation};
}

void Run(bool with_onednn) {
  std::cout << "GFLOP/s, ours / oneDNN's\n"
            << absl::StrFormat("%-11s %13s %13s %13s %9s\n", "layer", "forward",
                               "data", "weights", "creation");
  for (const Layer& layer : kLayers) {
    const Tensor input = Tensor::Full<float>(
        {layer.images, layer.height, layer.width, layer.inputs}, 0.5);
    const Filter filter = {
        .weight = RandomTensor(
            {layer.outputs, layer.kernel, layer.kernel, layer.inputs}, 1),
        .stride = {1, layer.stride, layer.stride},
        .padding = {0, layer.kernel / 2, layer.kernel / 2}};
    const Tensor output = Convolve(input, filter).value();
    const Times ours = {
        BestSeconds([&] { Convolve(input, filter).value(); }), BestSeconds([&] {
          ConvolveBackwardData(output, filter, input.shape()).value();
        }),
        BestSeconds(
            [&] { ConvolveBackwardWeights(output, filter, input).value(); })};
    const double work =
        2e-9 * output.size() * layer.kernel * layer.kernel * layer.inputs;
    const Times theirs = with_onednn
                             ? TimeOneDnn(layer, input, filter.weight, output)
                             : Times{INFINITY, INFINITY, INFINITY};
    std::cout << absl::StrFormat(
        "%-11s %6.0f / %4.0f %6.0f / %4.0f %6.0f / %4.0f %6.1f ms\n",
        layer.name, work / ours.forward, work / theirs.forward,
        work / ours.data, work / theirs.data, work / ours.weights,
        work / theirs.weights, 1e3 * theirs.creation);
  }
}

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  const auto given = [&](std::string_view flag) {
    return std::find(argv, argv + argc, flag) != argv + argc;
  };
  if (given("--avx2")) {
    hwy::DisableTargets(HWY_AVX2 - 1);
    dnnl::set_max_cpu_isa(dnnl::cpu_isa::avx2);
  }
  frcnn::Run(!given("--ours"));
}
