#include "frcnn/ops/roi_align.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/ops/simd_testing.h"
#include "frcnn/tensor/testing.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

// Adds `weight` times the bilinear sample of `map`, [H, W, C], to `sums`.
void AddSample(const Tensor& map, double y, double x, double weight,
               float* sums) {
  const int64_t height = map.dim(0);
  const int64_t width = map.dim(1);
  const int64_t depth = map.dim(2);
  if (y < -1 || y > height || x < -1 || x > width) return;
  y = std::clamp<double>(y, 0, height - 1);
  x = std::clamp<double>(x, 0, width - 1);
  for (int64_t row = std::floor(y); row <= std::ceil(y); ++row) {
    for (int64_t column = std::floor(x); column <= std::ceil(x); ++column) {
      const double share =
          weight * (1 - std::abs(y - row)) * (1 - std::abs(x - column));
      const float* cell = map.data<float>() + (row * width + column) * depth;
      for (int64_t c = 0; c < depth; ++c) sums[c] += share * cell[c];
    }
  }
}

// Adds one box's bins to `bins`, [P, P, C].
void PlainRoiAlign(const Tensor& map, const Box& box, double stride,
                   const RoiAlignOptions& options, const Tensor& bins) {
  const double offset = options.aligned ? 0.5 : 0;
  const double least = options.aligned ? 0 : 1;
  const double bin_height =
      std::max(box.height() / stride, least) / options.size;
  const double bin_width = std::max(box.width() / stride, least) / options.size;
  const int rows = options.sampling_ratio > 0 ? options.sampling_ratio
                                              : std::ceil(bin_height);
  const int columns = options.sampling_ratio > 0 ? options.sampling_ratio
                                                 : std::ceil(bin_width);
  for (int y = 0; y < options.size * rows; ++y) {
    for (int x = 0; x < options.size * columns; ++x) {
      AddSample(map, box.y1 / stride - offset + (y + 0.5) / rows * bin_height,
                box.x1 / stride - offset + (x + 0.5) / columns * bin_width,
                1.0 / (rows * columns),
                bins[y / rows][x / columns].data<float>());
    }
  }
}

// Two clips of two frames on three levels, with regions of all sizes that reach
// past the maps.
struct Problem {
  Problem(int64_t depth, bool aligned, int sampling_ratio)
      : levels{RandomTensor({2, 2, 9, 11, depth}, 1),
               RandomTensor({2, 2, 5, 6, depth}, 2),
               RandomTensor({2, 2, 1, 3, depth}, 3)},
        rois{RandomBoxes({2, 19, 2, 4}, {0, 0, 44, 36}, 2, 70, 4),
             Tensor::Of<int32_t>({2}, {19, 3})},
        options{.size = 3,
                .sampling_ratio = sampling_ratio,
                .aligned = aligned,
                .pyramid = {.canonical_side = 25}},
        gradient(RandomTensor({38, 2, 3, 3, depth}, 5)) {
    // Keeps samples off the maps' outer edges, where rounding would decide.
    for (float& corner : rois.boxes.values<float>()) corner += 0.137f;
  }

  Tensor Forward() const { return RoiAlign(levels, rois, options).value(); }

  std::vector<Tensor> Backward(float initial = 0) const {
    std::vector<Tensor> gradients = levels;
    for (Tensor& level : gradients)
      level = Tensor::Full(level.shape(), initial);
    EXPECT_OK(RoiAlignBackward(gradient, rois, options, gradients));
    return gradients;
  }

  Tensor PlainForward() const {
    Tensor pooled = Tensor::Zeros(gradient.shape());
    for (int n = 0; n < 2; ++n) {
      for (int i = 0; i < rois.counts.data<int32_t>()[n]; ++i) {
        const std::vector<Box> tube = ToBoxes(rois.boxes[n][i]);
        const double side = std::sqrt((tube[0].area() + tube[1].area()) / 2);
        const int level = side >= 25 ? 2 : side >= 12.5 ? 1 : 0;
        for (int t = 0; t < 2; ++t)
          PlainRoiAlign(levels[level][n][t], tube[t], 4 << level, options,
                        pooled[n * 19 + i][t]);
      }
    }
    return pooled;
  }

  std::vector<Tensor> levels;
  BoxSets rois;
  RoiAlignOptions options;
  Tensor gradient;
};

TEST(RoiAlignTest, GivesTorchvisionsValues) {
  const Tensor map = Tensor::Empty({1, 4, 5, 1});
  for (int i = 0; i < 20; ++i) map.data<float>()[i] = i * 7 % 11;
  const auto error = [&](bool aligned, int ratio,
                         const std::vector<float>& expected) {
    const RoiAlignOptions options{.size = 2,
                                  .sampling_ratio = ratio,
                                  .aligned = aligned,
                                  .pyramid = {.finest_stride = 2}};
    const BoxSets rois{BoxTensor({{1.5f, -3, 13, 6.25f}, {4, 4, 4.5f, 5}})};
    return RelativeError(RoiAlign({&map, 1}, rois, options).value(),
                         Tensor::Of({2, 2, 2, 1}, expected));
  };
  EXPECT_LT(
      error(false, 2, {6.88464, 3.11719, 4.15588, 3.46484, 6.5, 4.5, 7.5, 5.5}),
      1e-5);
  EXPECT_LT(
      error(false, 0, {4.14376, 1.42824, 4.54912, 2.40856, 6.5, 4.5, 7.5, 5.5}),
      1e-5);
  EXPECT_LT(error(true, 2,
                  {3.15625, 1.65625, 4.47375, 3.86011, 4.99219, 5.35156,
                   4.28906, 4.99219}),
            1e-5);
  EXPECT_LT(error(true, 0,
                  {3.75, 3.01852, 4.56296, 4.71113, 4.99219, 5.35156, 4.28906,
                   4.99219}),
            1e-5);
}

TEST(RoiAlignTest, BothPassesAgreeWithPlainCode) {
  for (const Problem& problem :
       {Problem(1, false, 0), Problem(19, true, 0), Problem(64, true, 3),
        Problem(181, false, 2)}) {
    const Tensor expected = problem.PlainForward();
    ForEachSimdTarget([&] {
      EXPECT_LT(RelativeError(problem.Forward(), expected), 1e-5);
      // The backward pass of a linear map is its transpose.
      const std::vector<Tensor> gradients = problem.Backward();
      double product = 0;
      for (int l = 0; l < 3; ++l)
        product += Dot(gradients[l], problem.levels[l]);
      EXPECT_NEAR(product, Dot(problem.gradient, expected), 1e-3);
    });
  }
}

TEST(RoiAlignTest, AddsTheNumericGradient) {
  const Problem problem(2, /*aligned=*/false, /*sampling_ratio=*/2);
  const std::vector<Tensor> gradients = problem.Backward(/*initial=*/1);
  for (int l = 0; l < 3; ++l) {
    const Tensor numeric = NumericGradient(problem.levels[l], [&] {
      return Dot(problem.Forward(), problem.gradient);
    });
    EXPECT_GT(Dot(numeric, numeric), 1);
    for (float& value : numeric.values<float>()) value += 1;
    EXPECT_LT(RelativeError(gradients[l], numeric), 1e-3);
  }
}

TEST(RoiAlignTest, BitsDoNotDependOnThreads) {
  const Problem problem(181, /*aligned=*/true, /*sampling_ratio=*/0);
  const int threads = ThreadCount();
  SetThreadCount(1);
  const std::vector<Tensor> alone = problem.Backward();
  SetThreadCount(3);
  const std::vector<Tensor> together = problem.Backward();
  SetThreadCount(threads);
  for (int l = 0; l < 3; ++l)
    EXPECT_EQ(RelativeError(together[l], alone[l]), 0);
}

TEST(RoiAlignTest, AbsurdRegionsGiveZeros) {
  const Tensor map = Tensor::Full({1, 3, 3, 2}, 1.0f);
  const BoxSets rois{BoxTensor({{NAN, 0, 4, 4},
                                {0, 0, INFINITY, 4},
                                {1e9f, 1e9f, 1e30f, 1e30f},
                                {-90, -90, -50, -50}})};
  for (const int ratio : {0, 2}) {
    const Tensor pooled =
        RoiAlign({&map, 1}, rois, {.sampling_ratio = ratio}).value();
    EXPECT_EQ(RelativeError(pooled, Tensor::Zeros({4, 7, 7, 2})), 0);
  }
}

TEST(RoiAlignTest, ChecksShapes) {
  const Tensor map = Tensor::Zeros({1, 3, 3, 2});
  const BoxSets none{BoxTensor({})};
  EXPECT_EQ(RoiAlign({&map, 1}, none, {})->shape(), (Shape{0, 7, 7, 2}));
  EXPECT_OK(RoiAlignBackward(Tensor::Zeros({0, 7, 7, 2}), none, {}, {&map, 1}));
  EXPECT_ERROR(
      RoiAlignBackward(Tensor::Zeros({1, 7, 7, 2}), none, {}, {&map, 1}),
      "gradient must be");
  EXPECT_ERROR(RoiAlign({&map, 1}, {Tensor::Zeros({2, 1, 4})}, {}),
               "feature map must be");
  EXPECT_ERROR(RoiAlign({&map, 1}, {Tensor::Zeros({1, 1, 3, 4})}, {}),
               "feature map must be");
  EXPECT_ERROR(RoiAlign({}, none, {}), "needs a feature map");
}

}  // namespace
}  // namespace frcnn
