#include "frcnn/ops/resize.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "frcnn/base/random.h"
#include "frcnn/base/testing.h"
#include "frcnn/tensor/testing.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

Tensor Resized(const RgbView& image, const ResizeOptions& options, int height,
               int width) {
  Tensor slot = Tensor::Full({height, width, 3}, NAN);
  EXPECT_OK(ResizeInto(image, options, slot));
  return slot;
}

double PlainSample(const RgbView& image, const ResizeOptions& options, int y,
                   int x, int channel) {
  const double v = std::clamp((y + 0.5) * image.height / options.height - 0.5,
                              0.0, image.height - 1.0);
  const double u = std::clamp((x + 0.5) * image.width / options.width - 0.5,
                              0.0, image.width - 1.0);
  double sum = 0;
  for (int64_t row = std::floor(v); row <= std::ceil(v); ++row) {
    for (int64_t column = std::floor(u); column <= std::ceil(u); ++column) {
      const int64_t source = options.mirror ? image.width - 1 - column : column;
      sum += (1 - std::abs(v - row)) * (1 - std::abs(u - column)) *
             image.data[row * image.row_stride + source * 3 + channel];
    }
  }
  return (sum / 255 - options.mean[channel]) / options.deviation[channel];
}

TEST(ResizeTest, GivesPyTorchsValues) {
  std::vector<uint8_t> bytes(18);
  for (int i = 0; i < 18; ++i) bytes[i] = i * 37;
  const auto error = [&](int height, int width,
                         const std::vector<float>& expected) {
    constexpr float kUnit = 1.0f / 255;
    const ResizeOptions options{
        .width = width, .height = height, .deviation = {kUnit, kUnit, kUnit}};
    return RelativeError(
        Resized({bytes.data(), 3, 2, 9}, options, height, width),
        Tensor::Of({height, width, 3}, expected));
  };
  EXPECT_LT(error(3, 2,
                  {27.75, 64.75, 101.75, 194.25, 39.25, 76.25, 66.25, 103.25,
                   108.25, 136.75, 77.75, 82.75, 104.75, 141.75, 114.75, 79.25,
                   116.25, 89.25}),
            1e-6);
  EXPECT_LT(error(1, 4,
                  {38.5, 75.5, 112.5, 107.875, 144.875, 101.875, 143.125,
                   132.125, 89.125, 132.5, 41.5, 78.5}),
            1e-6);
}

TEST(ResizeTest, MirrorsNormalisesAndPadsAStridedImage) {
  std::vector<uint8_t> bytes(size_t{71} * 50);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = RandomKey(1).Bits(i);
  for (const RgbView& image :
       {RgbView{bytes.data(), 13, 71, 50}, RgbView{bytes.data(), 1, 1, 3}}) {
    for (const auto& [height, width] :
         {std::pair{1, 1}, {71, 13}, {20, 31}, {150, 6}}) {
      for (const bool mirror : {false, true}) {
        const ResizeOptions options{
            width, height, mirror, {0.1f, 0.4f, 0.7f}, {0.2f, 0.3f, 0.5f}};
        const Tensor expected = Tensor::Zeros({height + 70, width + 3, 3});
        for (int y = 0; y < height; ++y) {
          float* row = expected[y].data<float>();
          for (int i = 0; i < 3 * width; ++i)
            row[i] = PlainSample(image, options, y, i / 3, i % 3);
        }
        EXPECT_LT(RelativeError(Resized(image, options, height + 70, width + 3),
                                expected),
                  1e-5);
      }
    }
  }
}

TEST(ResizeTest, RefusesBadArguments) {
  const uint8_t bytes[6] = {};
  const Tensor slot = Tensor::Empty({2, 2, 3});
  EXPECT_ERROR(ResizeInto({}, {2, 2}, slot), "no pixels");
  EXPECT_ERROR(ResizeInto({bytes, 2, 1, 2}, {2, 2}, slot), "row stride");
  EXPECT_ERROR(ResizeInto({bytes, 2, 1, 6}, {3, 2}, slot), "does not fit");
}

}  // namespace
}  // namespace frcnn
