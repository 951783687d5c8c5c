#include "frcnn/ops/heatmaps.h"

#include <algorithm>
#include <cmath>

#include "frcnn/tensor/testing.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

constexpr int kSize = 8;

// Keys's kernel, with PyTorch's parameter.
double Cubic(double distance) {
  const double x = std::abs(distance);
  return x <= 1 ? 1.25 * x * x * x - 2.25 * x * x + 1
                : -0.75 * (x * x * x - 5 * x * x + 8 * x - 4);
}

// The map at a point of a box, given as shares of its sides.
double Resized(const float* map, double down, double across) {
  const double y = down * kSize - 0.5;
  const double x = across * kSize - 0.5;
  double sum = 0;
  for (int i = std::floor(y) - 1; i <= std::floor(y) + 2; ++i) {
    for (int j = std::floor(x) - 1; j <= std::floor(x) + 2; ++j) {
      sum += Cubic(y - i) * Cubic(x - j) *
             map[std::clamp(i, 0, kSize - 1) * kSize +
                 std::clamp(j, 0, kSize - 1)];
    }
  }
  return sum;
}

// In noise, the best pixel is often far from the best cell.
TEST(DecodeHeatmaps, FindsTheBestPixelOfTheResizedMap) {
  const Tensor maps = RandomTensor({40, int64_t{kSize} * kSize}, 1);
  for (const auto& [width, height] : {std::pair(5.f, 7.f), {23, 90}}) {
    const Tensor points =
        DecodeHeatmaps(maps, Tensor::Of<float>({1, 4}, {0, 0, width, height}))
            .value();
    for (int k = 0; k < maps.dim(0); ++k) {
      const float* map = maps[k].data<float>();
      double best = -INFINITY;
      for (int y = 0; y < height; ++y) {
        for (int x = 0; x < width; ++x)
          best = std::max(best,
                          Resized(map, (y + 0.5) / height, (x + 0.5) / width));
      }
      const float* point = points[k].data<float>();
      EXPECT_NEAR(Resized(map, point[1] / height, point[0] / width), best,
                  1e-5);
    }
  }
}

}  // namespace
}  // namespace frcnn
