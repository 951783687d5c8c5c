#include "frcnn/ops/max_pool.h"

#include <algorithm>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/extent.h"
#include "frcnn/ops/kernels/max_pool.h"
#include "frcnn/ops/launch.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/max_pool.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

// Calls `visit` with the offset, in its frame, of each pixel under output (y,
// x).
template <typename Visit>
HWY_INLINE void ForEachPixel(const Volume& input, const PoolWindow& window,
                             int64_t y, int64_t x, Visit visit) {
  ForEachInWindow(window, input.extent.h, input.extent.w, y, x,
                  [&](int row, int column) HWY_ATTR {
                    visit((row * input.extent.w + column) * input.channels);
                  });
}

template <typename At>
HWY_INLINE Vector WindowMaximum(const float* frame, const Volume& input,
                                const PoolWindow& window, int64_t y, int64_t x,
                                At at) {
  Vector best = hn::Neg(hn::Inf(kFloats));
  ForEachPixel(input, window, y, x, [&](int64_t pixel) {
    best = hn::Max(best, at.Load(frame + pixel));
  });
  return best;
}

HWY_FLATTEN void PoolRow(const float* frame, Volume input, PoolWindow window,
                         int64_t y, int64_t width, float* row) {
  for (int64_t x = 0; x < width; ++x, row += input.channels) {
    ForEachVector(0, input.channels, [&](auto at) {
      at.Store(WindowMaximum(frame, input, window, y, x, at), row);
    });
  }
}

HWY_FLATTEN void UnpoolFrame(const float* frame, Volume input,
                             PoolWindow window, Extent output,
                             int64_t first_channel, int64_t last_channel,
                             const float* gradient, float* frame_gradient) {
  for (int64_t y = 0; y < output.h; ++y) {
    for (int64_t x = 0; x < output.w; ++x, gradient += input.channels) {
      ForEachVector(first_channel, last_channel, [&](auto at) {
        const Vector best = WindowMaximum(frame, input, window, y, x, at);
        Vector unclaimed = at.Load(gradient);
        ForEachPixel(input, window, y, x, [&](int64_t pixel) {
          const auto is_best = at.Load(frame + pixel) == best;
          at.Store(at.Load(frame_gradient + pixel) +
                       hn::IfThenElseZero(is_best, unclaimed),
                   frame_gradient + pixel);
          unclaimed = hn::IfThenZeroElse(is_best, unclaimed);
        });
      });
    }
  }
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn {
namespace {

HWY_EXPORT(PoolRow);
HWY_EXPORT(UnpoolFrame);

absl::StatusOr<Volume> Pooled(Volume volume, const PoolWindow& window) {
  FRCNN_REQUIRE(
      window.stride > 0 && window.padding >= 0 && window.padding < window.size,
      "the pooling stride must be positive, and its padding smaller than the "
      "window");
  for (int64_t* length : {&volume.extent.h, &volume.extent.w}) {
    const int64_t room = *length + int64_t{2} * window.padding - window.size +
                         (window.round_up ? window.stride - 1 : 0);
    FRCNN_REQUIRE(*length > 0 && room >= 0,
                  "the pooling window is larger than the padded input");
    *length = std::min(room, *length + window.padding - 1) / window.stride + 1;
  }
  return volume;
}

int64_t FrameSize(const Volume& volume) {
  return volume.extent.h * volume.extent.w * volume.channels;
}

}  // namespace

absl::StatusOr<Tensor> MaxPool(const Tensor& input, const PoolWindow& window) {
  FRCNN_ASSIGN_OR_RETURN(const Volume in, VolumeOf(input, "input"));
  FRCNN_ASSIGN_OR_RETURN(const Volume out, Pooled(in, window));
  FRCNN_REQUIRE(input.rank() >= 4, "the input must have rows and columns");
  Tensor output = input.NewEmpty(out.ToShape(input.rank()));
  if (Device* device = input.device()) {
    const int width = PackWidth(in.channels, {input});
    device->Launch(
        MaxPoolKernel{window, ViewMap(input, width), ViewMap(output, width)},
        output.size() / width);
    return output;
  }
  ParallelForRanges(
      out.count * out.extent.t * out.extent.h, 8,
      [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          HWY_DYNAMIC_DISPATCH(PoolRow)(
              input.data<float>() + row / out.extent.h * FrameSize(in), in,
              window, row % out.extent.h, out.extent.w,
              output.data<float>() + row * out.extent.w * out.channels);
        }
      });
  return output;
}

absl::Status MaxPoolBackward(const Tensor& output_gradient, const Tensor& input,
                             const PoolWindow& window,
                             const Tensor& input_gradient) {
  FRCNN_ASSIGN_OR_RETURN(const Volume in, VolumeOf(input, "input"));
  FRCNN_ASSIGN_OR_RETURN(const Volume out, Pooled(in, window));
  FRCNN_RETURN_IF_ERROR(RequireActivations(output_gradient, "output gradient",
                                           out.ToShape(input.rank())));
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(input_gradient, "input gradient", input.shape()));
  FRCNN_REQUIRE(input.rank() >= 4, "the input must have rows and columns");
  FRCNN_ASSIGN_OR_RETURN(
      Device * device, CommonDevice({output_gradient, input, input_gradient}));
  if (device) {
    const int width =
        PackWidth(in.channels, {output_gradient, input, input_gradient});
    device->Launch(
        MaxPoolBackwardKernel{window, ViewMap(input, width),
                              ViewMap(output_gradient, width),
                              ViewActivations(input_gradient, width)},
        input.size() / width);
    return absl::OkStatus();
  }
  // Windows overlap, so tasks own channels rather than rows.
  constexpr int64_t kChannelsPerTask = 32;
  const int64_t groups = CeilDiv(in.channels, kChannelsPerTask);
  ParallelFor(in.count * in.extent.t * groups, [&](int64_t task) {
    const int64_t frame = task / groups;
    const int64_t first = task % groups * kChannelsPerTask;
    HWY_DYNAMIC_DISPATCH(UnpoolFrame)(
        input.data<float>() + frame * FrameSize(in), in, window, out.extent,
        first, std::min(in.channels, first + kChannelsPerTask),
        output_gradient.data<float>() + frame * FrameSize(out),
        input_gradient.data<float>() + frame * FrameSize(in));
  });
  return absl::OkStatus();
}

}  // namespace frcnn
#endif  // HWY_ONCE
