// PointwiseKernel and SumRowsKernel, on tensors that the caller has checked.

#ifndef FRCNN_OPS_INTERNAL_POINTWISE_H_
#define FRCNN_OPS_INTERNAL_POINTWISE_H_

#include <cstdint>

#include "frcnn/ops/kernels/elementwise.h"
#include "frcnn/ops/launch.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// `scales` are for the first axis, or else `bias` is for the last.
struct PointwiseSteps {
  Tensor scales;
  Tensor bias;
  Tensor addend;
  bool relu = false;
  Tensor gate;
};

inline void Pointwise(const Tensor& input, const PointwiseSteps& steps,
                      const Tensor& output) {
  if (input.size() == 0) return;
  const int64_t row = steps.scales.defined() ? input.size() / input.dim(0)
                      : steps.bias.defined() ? input.dim(-1)
                                             : input.size();
  const int width =
      PackWidth(row, {input, steps.bias, steps.addend, steps.gate, output});
  Launch(input.device(),
         PointwiseKernel{.input = ViewActivations(input, width),
                         .scales = steps.scales.address<float>(),
                         .bias = ViewActivations(steps.bias, width),
                         .packs_per_row = row / width,
                         .addend = ViewActivations(steps.addend, width),
                         .relu = steps.relu,
                         .gate = ViewActivations(steps.gate, width),
                         .output = ViewActivations(output, width)},
         input.size() / width);
}

// `input` is [..., C] and `output` is [runs, C].
inline void SumRows(const Tensor& input, int64_t run, float scale,
                    const Tensor& output) {
  if (output.size() == 0) return;
  const int64_t channels = output.dim(1);
  const int width = PackWidth(channels, {input, output});
  Launch(input.device(),
         SumRowsKernel{ViewActivations(input, width), input.size() / channels,
                       channels / width, run, scale,
                       ViewActivations(output, width)},
         output.size() / width);
}

}  // namespace frcnn

#endif  // FRCNN_OPS_INTERNAL_POINTWISE_H_
