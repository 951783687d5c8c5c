// Mirrors, resizes, normalises and pads an image, in one pass.

#ifndef FRCNN_OPS_RESIZE_H_
#define FRCNN_OPS_RESIZE_H_

#include <array>
#include <cstdint>

#include "absl/status/status.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Borrowed 8-bit pixels, as red, green, blue.
struct RgbView {
  const uint8_t* data = nullptr;
  int width = 0;
  int height = 0;
  // Bytes from one row to the next.
  int64_t row_stride = 0;
};

struct ResizeOptions {
  // The size to resize to.
  int width = 0;
  int height = 0;
  // Swaps left and right.
  bool mirror = false;
  // Each channel of the result is (value / 255 - mean) / deviation.
  std::array<float, 3> mean = {0, 0, 0};
  std::array<float, 3> deviation = {1, 1, 1};
  // If positive, the scale of both axes, as OpenCV's fx and fy. Otherwise each
  // axis has the ratio of its two sizes.
  double scale = 0;
  // Swaps red and blue.
  bool bgr = false;
};

// Writes the resized `image` to the top left of `slot`, which is [H, W, 3], and
// zeros to the rest. Interpolation is bilinear, in floats and without
// antialiasing, as PyTorch's with align_corners=False. If `slot` is on a
// device, the pixels go there as they are, and it does the work.
absl::Status ResizeInto(const RgbView& image, const ResizeOptions& options,
                        const Tensor& slot);

}  // namespace frcnn

#endif  // FRCNN_OPS_RESIZE_H_
