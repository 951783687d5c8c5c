#ifndef FRCNN_MODELS_CONV_LAYER_H_
#define FRCNN_MODELS_CONV_LAYER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/models/parameters.h"
#include "frcnn/models/tape.h"
#include "frcnn/ops/conv.h"

namespace frcnn {

// A batch norm whose statistics and weights are never updated.
struct FrozenNormSpec {
  std::string name;
  std::vector<std::string> pretrained_names;
  float epsilon = 1e-5f;
  float initial_weight = 1;
};

struct ConvSpec {
  // The weight's name, less ".weight", and its shape: [O, I] for a linear
  // layer, or [O, (KT,) KH, KW, I].
  std::string name;
  Shape shape;
  int stride = 1;
  // Of rows and columns. If unset, and in time, half the kernel, rounded down.
  std::optional<int> padding;
  // The weights' deviation is `deviation` if given, or sqrt(gain / fan-in).
  float gain = 2;
  std::optional<float> deviation;
  // Follows the layer in place of a bias.
  std::optional<FrozenNormSpec> norm;
  bool trained = true;
  // Its output is a prediction, and float32 on any device.
  bool predicts = false;
  // As in ParameterSpec.
  bool flat_in_files = false;
  int64_t rows_per_class = 0;
  FoldedTime folded;
  std::vector<std::string> pretrained_names;
};

// [outputs, (taps,) side, side, inputs], with a time axis if `taps` is over 1.
Shape KernelShape(int64_t outputs, int taps, int side, int64_t inputs);

// What follows a layer, and is computed with it.
struct Fused {
  const Variable* addend = nullptr;
  bool relu = false;
};

// A convolution or linear layer with its bias or frozen batch norm. A null
// `tape` records nothing.
class ConvLayer {
 public:
  ConvLayer(Parameters& parameters, const ConvSpec& spec);

  absl::StatusOr<Variable> Forward(const Variable& input, Tape* tape,
                                   const Fused& fused = {}) const;

  // From [R, ...] to [R, O]: each row of `windows` is all that one output sees.
  absl::StatusOr<Variable> ForwardWindows(const Variable& windows, Tape* tape,
                                          const Fused& fused = {}) const;

  // From [R, (T,) KH, KW, I] to [R, (T,) 1, 1, O]: Forward, at the middle of
  // each patch alone.
  absl::StatusOr<Variable> ForwardPatches(const Variable& patches, Tape* tape,
                                          const Fused& fused = {}) const;

 private:
  // `input` is read as `input_shape`, and the weight as `filter` has it.
  absl::StatusOr<Variable> Apply(const Variable& input,
                                 const Shape& input_shape, Filter filter,
                                 Tape* tape, const Fused& fused) const;

  int stride_;
  std::optional<int> padding_;
  bool predicts_;
  Parameter* weight_;
  // The layer's, or the norm's.
  Parameter* bias_ = nullptr;
  // Null without a norm.
  Parameter* norm_weight_ = nullptr;
  Parameter* norm_mean_ = nullptr;
  Parameter* norm_variance_ = nullptr;
  float norm_epsilon_ = 0;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_CONV_LAYER_H_
