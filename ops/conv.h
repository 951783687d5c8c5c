// Convolutions and linear layers, channels last, with their gradients.
//
//   input               weight                 output
//   [N, I]              [O, I]                 [N, O]
//   [N, H, W, I]        [O, KH, KW, I]         [N, H', W', O]
//   [N, T, H, W, I]     [O, (KT,) KH, KW, I]   [N, T', H', W', O]
//
// Each length becomes (length + 2 * padding - kernel) / stride + 1, which must
// be positive. N may be 0. The host keeps nothing between calls, so a new size
// costs no more than a repeated one, and the same machine and number of threads
// give the same bits. On a device, inputs and their gradients have its type of
// activations, and weights and their gradients are float32.

#ifndef FRCNN_OPS_CONV_H_
#define FRCNN_OPS_CONV_H_

#include "absl/status/statusor.h"
#include "frcnn/ops/extent.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

enum class ConvAlgorithm {
  // Of the two below, the one that costs less at this size.
  kFastest,
  // For 3x3 kernels of stride 1 whose channels are multiples of 16, and
  // otherwise kDirect. In tiles of 4x4 to 7x7, as the input's size suits, it
  // needs a quarter to a fifth of the products, at a relative error of 1e-6 to
  // 2e-5.
  kWinograd,
  kDirect,
};

struct Filter {
  Tensor weight;
  // Optional, [O]: multiplies each output's weights, as a frozen batch norm.
  Tensor scale;
  Extent stride = {1, 1, 1};
  Extent padding = {0, 0, 0};
  // On the host; a device's library makes its own choice.
  ConvAlgorithm algorithm = ConvAlgorithm::kFastest;
  // Optional, from Fold.
  Tensor folded;
};

// On a device, sets `filter.folded` to the scaled weights in its type of
// activations, which each pass would otherwise make for itself.
absl::Status Fold(Filter& filter);

// Done to each output, in this order, while it is still in a register.
struct ConvEpilogue {
  Tensor bias;    // Optional, [O].
  Tensor addend;  // Optional, shaped like the output.
  bool relu = false;
  // Gives float32 on a device that computes in bfloat16, as for predictions.
  bool floats = false;
  // On the host, keeps the relative error near 1e-6, for a little
  // more time. A sum that rounds across zero changes the gradients behind its
  // ReLU by far more than its own error.
  bool precise = false;
};

absl::StatusOr<Tensor> Convolve(const Tensor& input, const Filter& filter,
                                const ConvEpilogue& epilogue = {});

struct ConvBackwardEpilogue {
  // Optional: the input's gradient so far. It is added to, and returned.
  Tensor accumulator;
  // Optional: the input, if it came from a ReLU. Where it is not positive, the
  // gradient, with the accumulator's share, becomes 0.
  Tensor gate;
};

// The gradient of Convolve's input, given that of its sums (before any ReLU).
absl::StatusOr<Tensor> ConvolveBackwardData(
    const Tensor& output_gradient, const Filter& filter,
    const Shape& input_shape, const ConvBackwardEpilogue& epilogue = {});

// The gradient of `filter.weight`, likewise.
absl::StatusOr<Tensor> ConvolveBackwardWeights(const Tensor& output_gradient,
                                               const Filter& filter,
                                               const Tensor& input);

}  // namespace frcnn

#endif  // FRCNN_OPS_CONV_H_
