// A model's named tensors. Layers declare them; values come afterwards, from a
// file or a seed, so that declaring a model allocates next to nothing.

#ifndef FRCNN_MODELS_PARAMETERS_H_
#define FRCNN_MODELS_PARAMETERS_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "frcnn/base/random.h"
#include "frcnn/models/tape.h"
#include "frcnn/tensor/safetensors.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// A normal distribution.
struct Init {
  float mean = 0;
  float deviation = 0;
};

// Of a 1x1 layer that has `frames` frames side by side in its input channels.
// If `group` is positive, each so many outputs also come once for each frame.
struct FoldedTime {
  int64_t frames = 1;
  int64_t group = 0;
};

struct ParameterSpec {
  // The name, less its last word.
  std::string_view layer() const {
    return std::string_view(name).substr(0, name.rfind('.'));
  }

  // torchvision's, where it has the layer.
  std::string name;
  // In memory, channels are last: [O, KH, KW, I].
  Shape shape;
  Init init;
  bool trained = true;
  // In files, the last axis comes second, as in PyTorch: [O, I, KH, KW]. This
  // joins the axes after the first, too, as for a linear layer on a feature
  // map.
  bool flat_in_files = false;
  // For a tensor whose first axis is the classes, from the background on: the
  // rows of each. Otherwise 0.
  int64_t rows_per_class = 0;
  // Whether the last axis is the keypoints' heatmaps.
  bool per_keypoint = false;
  FoldedTime folded;
  // What pretrained classifiers call it. Empty for a layer that they lack.
  std::vector<std::string> pretrained_names;
};

struct Parameter {
  explicit Parameter(const ParameterSpec& declared)
      : spec(declared), gradient(declared.shape) {}

  Shape FileShape() const;
  // Converts a tensor like `value` to the layout of files, on the host, which
  // may share its memory.
  absl::StatusOr<Tensor> ToFileLayout(const Tensor& anywhere) const;
  // Reads `name` from `tensors`; an error if it is absent or of another shape.
  absl::StatusOr<Tensor> FromFileLayout(const TensorMap& tensors,
                                        std::string_view name) const;

  ParameterSpec spec;
  Tensor value;
  Gradient gradient;
};

// What the parameter called `name` draws from.
RandomKey WeightKey(uint64_t seed, std::string_view name);

class Parameters {
 public:
  Parameters() = default;
  Parameters(Parameters&&) noexcept = default;
  Parameters& operator=(Parameters&&) noexcept = default;

  // The pointer stays valid, also when this object is moved.
  Parameter* Declare(const ParameterSpec& spec) {
    return &parameters_.emplace_back(spec);
  }

  // Draws each value that is not yet set, from `seed` and its own name alone.
  void Initialize(uint64_t seed);

  // Sets every value from `tensors`, which may hold others too.
  absl::Status Load(const TensorMap& tensors);
  absl::StatusOr<TensorMap> Save() const;

  // Moves the values, which are on the host or there already, to `device`, as
  // Initialize and Load then do too.
  void MoveTo(Device* device);
  Device* device() const { return device_; }

  auto begin() { return parameters_.begin(); }
  auto end() { return parameters_.end(); }
  auto begin() const { return parameters_.begin(); }
  auto end() const { return parameters_.end(); }

 private:
  std::deque<Parameter> parameters_;
  Device* device_ = nullptr;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_PARAMETERS_H_
