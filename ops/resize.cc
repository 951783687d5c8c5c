// Source rows are resized in width and normalised once each. A row of the
// result is then a blend of two of them.

#include "frcnn/ops/resize.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/resize.h"
#include "frcnn/tensor/device.h"

namespace frcnn {
namespace {

constexpr int kChannels = 3;
constexpr int64_t kRowsPerTask = 64;

// A source row at its new width.
class ResizedRow {
 public:
  // Does nothing if this is row `y` already.
  void Load(const RgbView& image, int y, const std::vector<ResizeTap>& columns,
            const ResizeOptions& options) {
    if (y == y_) return;
    y_ = y;
    const ChannelMap channels(options);
    values_.resize(columns.size() * kChannels);
    const uint8_t* from = image.data + y * image.row_stride;
    float* to = values_.data();
    for (const ResizeTap tap : columns) {
#pragma GCC unroll 3
      for (int c = 0; c < kChannels; ++c) *to++ = channels.Sample(from, tap, c);
    }
  }

  int y() const { return y_; }
  const std::vector<float>& values() const { return values_; }

 private:
  int y_ = -1;
  std::vector<float> values_;
};

}  // namespace

absl::Status ResizeInto(const RgbView& image, const ResizeOptions& options,
                        const Tensor& slot) {
  FRCNN_REQUIRE(image.data != nullptr && image.width > 0 && image.height > 0,
                "the image has no pixels");
  FRCNN_REQUIRE(image.row_stride >= int64_t{image.width} * kChannels,
                "a row stride of ", image.row_stride,
                " bytes is too short for ", image.width, " RGB pixels");
  FRCNN_RETURN_IF_ERROR(
      RequireShape(slot, "slot", {kAnyLength, kAnyLength, kChannels}));
  FRCNN_REQUIRE(options.width > 0 && options.width <= slot.dim(1) &&
                    options.height > 0 && options.height <= slot.dim(0),
                "an image of height ", options.height, " and width ",
                options.width, " does not fit ", ToString(slot.shape()));

  if (Device* device = slot.device()) {
    const int64_t bytes = (image.height - 1) * image.row_stride +
                          int64_t{image.width} * kChannels;
    const Tensor pixels = Tensor::Empty({bytes}, DType::kUInt8, device);
    device->Upload(std::as_bytes(std::span(image.data, bytes)),
                   pixels.address());
    RgbView uploaded = image;
    uploaded.data = pixels.address<uint8_t>();
    device->Launch(ResizeKernel{uploaded, options, ChannelMap(options),
                                slot.dim(1), slot.address<float>()},
                   slot.dim(0) * slot.dim(1));
    return absl::OkStatus();
  }

  std::vector<ResizeTap> columns(options.width);
  for (int x = 0; x < options.width; ++x)
    columns[x] = FindResizeTap(x, image.width, options.width, options.scale,
                               options.mirror);
  const int64_t row_size = slot.dim(1) * kChannels;
  ParallelForRanges(slot.dim(0), kRowsPerTask, [&](int64_t begin, int64_t end) {
    ResizedRow upper;
    ResizedRow lower;
    for (int64_t y = begin; y < end; ++y) {
      float* const row = slot.data<float>() + y * row_size;
      float* padding = row;
      if (y < options.height) {
        const ResizeTap tap = FindResizeTap(y, image.height, options.height,
                                            options.scale, /*mirror=*/false);
        if (lower.y() == tap.first) std::swap(upper, lower);
        upper.Load(image, tap.first, columns, options);
        lower.Load(image, tap.second, columns, options);
        padding =
            std::transform(upper.values().begin(), upper.values().end(),
                           lower.values().begin(), row,
                           [tap](float a, float b) { return tap.Blend(a, b); });
      }
      std::fill(padding, row + row_size, 0.0f);
    }
  });
  return absl::OkStatus();
}

}  // namespace frcnn
