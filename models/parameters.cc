#include "frcnn/models/parameters.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/random.h"
#include "frcnn/base/status.h"

namespace frcnn {

namespace {

template <typename T>
std::vector<T> LastAxisSecond(std::vector<T> axes) {
  if (axes.size() > 2)
    std::rotate(axes.begin() + 1, axes.end() - 1, axes.end());
  return axes;
}

bool LayoutsAgree(const Shape& shape) {
  return shape.size() <= 2 ||
         std::all_of(shape.begin() + 1, shape.end() - 1,
                     [](int64_t length) { return length == 1; });
}

std::vector<int> Axes(const Shape& shape) {
  std::vector<int> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

}  // namespace

Shape Parameter::FileShape() const {
  if (!spec.flat_in_files) return LastAxisSecond(spec.shape);
  return {spec.shape[0], std::reduce(spec.shape.begin() + 1, spec.shape.end(),
                                     int64_t{1}, std::multiplies<>())};
}

absl::StatusOr<Tensor> Parameter::ToFileLayout(const Tensor& anywhere) const {
  FRCNN_ASSIGN_OR_RETURN(const Tensor tensor, anywhere.ToHost());
  return (LayoutsAgree(spec.shape)
              ? tensor
              : tensor.Permuted(LastAxisSecond(Axes(spec.shape))))
      .Reshaped(FileShape());
}

absl::StatusOr<Tensor> Parameter::FromFileLayout(const TensorMap& tensors,
                                                 std::string_view name) const {
  const auto found = tensors.find(name);
  FRCNN_REQUIRE(found != tensors.end(), "there is no tensor ", name);
  Tensor tensor = found->second;
  // timm stores linear layers as convolutions.
  if (spec.flat_in_files && tensor.rank() == 4 && tensor.dim(0) > 0)
    tensor = tensor.Reshaped({tensor.dim(0), tensor.size() / tensor.dim(0)});
  FRCNN_RETURN_IF_ERROR(RequireShape(tensor, name, FileShape()));
  FRCNN_REQUIRE(std::ranges::all_of(tensor.values<float>(),
                                    [](float x) { return std::isfinite(x); }),
                name, " has values that are not finite");
  std::vector<int> axes = Axes(spec.shape);
  if (axes.size() > 2)
    std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
  return tensor.Reshaped(LastAxisSecond(spec.shape)).Permuted(axes);
}

RandomKey WeightKey(uint64_t seed, std::string_view name) {
  RandomKey key = RandomKey(seed).Fork(Purpose::kWeights);
  for (const unsigned char letter : name) key = key.Fork(letter);
  return key;
}

void Parameters::Initialize(uint64_t seed) {
  for (Parameter& parameter : parameters_) {
    if (parameter.value.defined()) continue;
    const RandomKey key = WeightKey(seed, parameter.spec.name);
    parameter.value = Tensor::Empty(parameter.spec.shape);
    float* values = parameter.value.data<float>();
    const Init init = parameter.spec.init;
    ParallelForRanges(
        parameter.value.size(), 1 << 14, [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i)
            values[i] = init.mean + init.deviation * key.Normal(i);
        });
  }
  MoveTo(device_);
}

void Parameters::MoveTo(Device* device) {
  device_ = device;
  for (Parameter& parameter : parameters_) {
    parameter.value = parameter.value.To(device);
    parameter.gradient =
        Gradient(parameter.spec.shape, DType::kFloat32, device);
  }
}

absl::Status Parameters::Load(const TensorMap& tensors) {
  for (Parameter& parameter : parameters_) {
    FRCNN_ASSIGN_OR_RETURN(parameter.value, parameter.FromFileLayout(
                                                tensors, parameter.spec.name));
  }
  MoveTo(device_);
  return absl::OkStatus();
}

absl::StatusOr<TensorMap> Parameters::Save() const {
  TensorMap tensors;
  for (const Parameter& parameter : parameters_) {
    FRCNN_ASSIGN_OR_RETURN(tensors[parameter.spec.name],
                           parameter.ToFileLayout(parameter.value));
  }
  return tensors;
}

}  // namespace frcnn
