#include "frcnn/models/inflate.h"

#include <algorithm>

namespace frcnn {

Tensor Inflate(const Tensor& weight, int64_t taps, ClipConfig::Inflation mode,
               RandomKey key) {
  constexpr float kRestDeviation = 0.001f;
  Shape shape = weight.shape();
  shape.insert(shape.begin() + 1, taps);
  Tensor inflated = Tensor::Empty(shape);
  const int64_t length = weight.size() / weight.dim(0);
  const bool repeats =
      mode == ClipConfig::MEAN_REPEAT || mode == ClipConfig::REPEAT;
  const bool random = mode == ClipConfig::CENTER_ONLY_REST_RANDOM;
  const float divisor = mode == ClipConfig::MEAN_REPEAT || random ? taps : 1;
  const float* from = weight.data<float>();
  float* to = inflated.data<float>();
  for (int64_t row = 0; row < weight.dim(0) * taps; ++row) {
    const bool copies = repeats || row % taps == taps / 2;
    for (int64_t i = 0; i < length; ++i) {
      const float value = copies ? from[row / taps * length + i]
                          : random
                              ? kRestDeviation * key.Normal(row * length + i)
                              : 0;
      *to++ = value / divisor;
    }
  }
  return inflated;
}

Tensor AverageOverFrames(const Tensor& weight, int64_t frames) {
  return Inflate(weight, frames, ClipConfig::MEAN_REPEAT, RandomKey(0))
      .Reshaped({weight.dim(0), 1, 1, frames * weight.dim(-1)});
}

Tensor RepeatForFrames(const Tensor& tensor, int64_t frames, int64_t group) {
  const bool is_bias = tensor.rank() == 1;
  Shape shape = tensor.shape();
  shape[0] *= frames;
  if (!is_bias) shape.back() *= frames;
  Tensor repeated = Tensor::Zeros(shape);
  for (int64_t row = 0; row < shape[0]; ++row) {
    const int64_t t = row / group % frames;
    const Tensor from = tensor[row / group / frames * group + row % group];
    std::ranges::copy(
        from.values<float>(),
        repeated[row].data<float>() + (is_bias ? 0 : t * from.size()));
  }
  return repeated;
}

}  // namespace frcnn
