#include "frcnn/ops/response_norm.h"

#include <algorithm>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/response_norm.h"
#include "frcnn/ops/launch.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/response_norm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

// One value for each channel, with zeros on both sides.
class Neighbours {
 public:
  Neighbours(int64_t channels, int size)
      : size_(size), values_(channels + size) {}

  float* channels() { return values_.data() + size_ / 2; }

  template <typename At>
  HWY_INLINE Vector Sum(At at) const {
    Vector sum = at.Load(values_.data());
    for (int i = 1; i < size_; ++i) sum += at.Load(values_.data() + i);
    return sum;
  }

 private:
  int size_;
  std::vector<float> values_;
};

// With a null `gradient`, writes the output to `result`; otherwise adds the
// input's gradient.
HWY_FLATTEN void NormalizePixels(const float* x, const float* gradient,
                                 ResponseNormOptions options, int64_t channels,
                                 int64_t begin, int64_t end, float* result) {
  Neighbours squares(channels, options.size);
  Neighbours shares(channels, options.size);
  const float alpha = options.alpha / options.size;
  for (int64_t pixel = begin * channels; pixel < end * channels;
       pixel += channels) {
    ForEachVector(0, channels, [&](auto at) {
      at.Store(at.Load(x + pixel) * at.Load(x + pixel), squares.channels());
    });
    ForEachVector(0, channels, [&](auto at) {
      const Vector base =
          hn::MulAdd(All(alpha), squares.Sum(at), All(options.k));
      const Vector factor =
          hn::Exp(kFloats, All(-options.beta) * hn::Log(kFloats, base));
      if (!gradient)
        return at.Store(at.Load(x + pixel) * factor, result + pixel);
      const Vector direct = at.Load(gradient + pixel) * factor;
      at.Store(at.Load(result + pixel) + direct, result + pixel);
      at.Store(direct * at.Load(x + pixel) / base, shares.channels());
    });
    if (!gradient) continue;
    ForEachVector(0, channels, [&](auto at) {
      const Vector slope = All(-2 * alpha * options.beta) * at.Load(x + pixel);
      at.Store(hn::MulAdd(slope, shares.Sum(at), at.Load(result + pixel)),
               result + pixel);
    });
  }
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn {
namespace {

HWY_EXPORT(NormalizePixels);

absl::Status Normalize(const Tensor& input, const Tensor& gradient,
                       const ResponseNormOptions& options,
                       const Tensor& result) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(input, "input", result.shape()));
  FRCNN_REQUIRE(input.rank() > 0, "the input has no channel axis");
  FRCNN_REQUIRE(options.size > 0 && options.size % 2 == 1 && options.k > 0 &&
                    options.alpha >= 0,
                "response normalisation needs an odd size, a positive k and an "
                "alpha of at least 0");
  const int64_t channels = input.dim(-1);
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({input, gradient, result}));
  if (device) {
    device->Launch(
        ResponseNormKernel{options, channels, ViewActivations(input),
                           ViewActivations(gradient), ViewActivations(result)},
        input.size());
    return absl::OkStatus();
  }
  ParallelForRanges(input.size() / std::max<int64_t>(channels, 1), 512,
                    [&](int64_t begin, int64_t end) {
                      HWY_DYNAMIC_DISPATCH(NormalizePixels)(
                          input.data<float>(), gradient.data<float>(), options,
                          channels, begin, end, result.data<float>());
                    });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tensor> ResponseNorm(const Tensor& input,
                                    const ResponseNormOptions& options) {
  Tensor output = input.NewEmpty(input.shape());
  FRCNN_RETURN_IF_ERROR(Normalize(input, {}, options, output));
  return output;
}

absl::Status ResponseNormBackward(const Tensor& output_gradient,
                                  const Tensor& input,
                                  const ResponseNormOptions& options,
                                  const Tensor& input_gradient) {
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(output_gradient, "output gradient", input.shape()));
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(input_gradient, "input gradient", input.shape()));
  return Normalize(input, output_gradient, options, input_gradient);
}

}  // namespace frcnn
#endif  // HWY_ONCE
