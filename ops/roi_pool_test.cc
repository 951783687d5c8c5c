#include "frcnn/ops/roi_pool.h"

#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/ops/classic_boxes.h"
#include "frcnn/ops/simd_testing.h"
#include "frcnn/ops/simulated_device.h"
#include "frcnn/tensor/safetensors.h"
#include "frcnn/tensor/testing.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

constexpr RoiPoolOptions kTwoByTwo{.height = 2, .width = 2, .spatial_scale = 1};

// From channels first.
Tensor InLayout(const Tensor& tensor, Layout layout) {
  return layout == Layout::kNchw ? tensor : tensor.Permuted({0, 2, 3, 1});
}

std::vector<RoiPoolOptions> InAllLayouts(RoiPoolOptions options) {
  std::vector<RoiPoolOptions> all;
  for (const Layout features : {Layout::kNhwc, Layout::kNchw}) {
    for (const Layout pooled : {Layout::kNhwc, Layout::kNchw}) {
      options.feature_layout = features;
      options.pooled_layout = pooled;
      all.push_back(options);
    }
  }
  return all;
}

Tensor Counting(const Shape& shape, float first = 0) {
  Tensor tensor = Tensor::Empty(shape);
  std::iota(tensor.data<float>(), tensor.data<float>() + tensor.size(), first);
  return tensor;
}

Tensor Rois(const Floats& rows) {
  return Tensor::Of({std::ssize(rows) / 5, 5}, rows);
}

Floats Pool(const Tensor& features, const Floats& rois,
            const RoiPoolOptions& options = kTwoByTwo) {
  return RoiPool(features, Rois(rois), options)
      .value()
      .values.ToVector<float>();
}

// What a GPU runs.
RoiPooled PoolByElement(const Tensor& features, const Tensor& rois,
                        const RoiPoolOptions& options) {
  const auto device = MakeSimulatedDevice();
  const RoiPooled pooled =
      RoiPool(features.To(device.get()), rois.To(device.get()), options)
          .value();
  return {pooled.values.ToHost().value(), pooled.argmax.ToHost().value()};
}

TEST(RoiPoolTest, GivesTorchvisionsBitsInBothPasses) {
  const TensorMap peer =
      ReadSafetensors("ops/testdata/roi_pool.safetensors").value().tensors;
  for (const RoiPoolOptions& options :
       InAllLayouts({.height = 3, .width = 7, .spatial_scale = 0.25f})) {
    const Tensor features =
        InLayout(peer.at("features"), options.feature_layout);
    const Tensor expected = InLayout(peer.at("pooled"), options.pooled_layout);
    const RoiPooled pooled =
        RoiPool(features, peer.at("rois"), options).value();
    EXPECT_EQ(RelativeError(pooled.values, expected), 0);
    EXPECT_EQ(
        RelativeError(PoolByElement(features, peer.at("rois"), options).values,
                      expected),
        0);

    const Tensor gradient = Tensor::Zeros(features.shape());
    ASSERT_OK(
        RoiPoolBackward(InLayout(peer.at("gradient"), options.pooled_layout),
                        pooled.argmax, options, gradient));
    EXPECT_EQ(RelativeError(gradient, InLayout(peer.at("feature_gradient"),
                                               options.feature_layout)),
              0);
  }
}

TEST(RoiPoolTest, AgreesWithTheCudaLogicAtAnyDepthAndThreadCount) {
  const Tensor rois =
      ToClassicRois({RandomBoxes({3, 7, 4}, {-40, -40, 200, 150}, 8, 200, 1)})
          .value();
  const int threads = ThreadCount();
  for (const int64_t depth : {1, 16, 150}) {
    const Tensor planes = RandomTensor({3, depth, 7, 10}, depth);
    for (float& value : planes.values<float>()) value = std::round(value);
    for (RoiPoolOptions options : InAllLayouts({.height = 3, .width = 2})) {
      const Tensor features = InLayout(planes, options.feature_layout);
      const Tensor gradient =
          InLayout(RandomTensor({21, depth, 3, 2}, 2), options.pooled_layout);
      const RoiPooled expected = PoolByElement(features, rois, options);
      ForEachSimdTarget([&] {
        for (const bool keep_argmax : {false, true}) {
          options.keep_argmax = keep_argmax;
          const RoiPooled pooled = RoiPool(features, rois, options).value();
          EXPECT_EQ(RelativeError(pooled.values, expected.values), 0);
          EXPECT_EQ(pooled.argmax.ToVector<int32_t>(),
                    keep_argmax ? expected.argmax.ToVector<int32_t>() : Ints());
        }
      });

      const Tensor sums = features.Clone();
      for (int64_t i = 0; i < gradient.size(); ++i) {
        if (const int32_t index = expected.argmax.data<int32_t>()[i];
            index >= 0)
          sums.data<float>()[index] += gradient.data<float>()[i];
      }
      for (const int count : {1, 3, threads}) {
        SetThreadCount(count);
        const Tensor actual = features.Clone();
        ASSERT_OK(RoiPoolBackward(gradient, expected.argmax, options, actual));
        EXPECT_EQ(RelativeError(actual, sums), 0);
      }
    }
  }
}

TEST(RoiPoolTest, ClampsBinsToTheMap) {
  // The rows are [3, 6) and [6, 8), and the columns [0, 4) and [4, 8).
  EXPECT_EQ(Pool(Counting({1, 8, 8, 1}), {0, 0, 3, 7, 8}),
            (Floats{43, 47, 59, 63}));
}

TEST(RoiPoolTest, GivesZerosForEmptyBinsAndNothingForNoRegions) {
  const Tensor features = Counting({1, 4, 4, 1}, 1);
  for (const float corner : {9.0f, -9.0f, 1e30f, -INFINITY, NAN}) {
    const RoiPooled pooled =
        RoiPool(features, Rois({0, corner, 0, corner, 3}), kTwoByTwo).value();
    EXPECT_EQ(pooled.values.ToVector<float>(), Floats(4, 0)) << corner;
    EXPECT_EQ(pooled.argmax.ToVector<int32_t>(), Ints(4, -1)) << corner;
  }
  EXPECT_EQ(Pool(features, {0, 0, 0, INFINITY, 3}), (Floats{8, 0, 16, 0}));

  const RoiPooled none = RoiPool(features, Rois({}), kTwoByTwo).value();
  EXPECT_EQ(none.values.shape(), (Shape{0, 2, 2, 1}));
  EXPECT_OK(RoiPoolBackward(none.values, none.argmax, kTwoByTwo, features));
}

TEST(RoiPoolTest, TakesSetsOfContinuousBoxesAndTubes) {
  const Tensor features = Counting({2, 4, 4, 1}, 1);
  const Tensor boxes =
      BoxTensor({{0, 0, 2, 2}, {0, 0, 4, 4}, {2, 2, 4, 4}, {0, 0, 4, 4}});
  const BoxSets sets{boxes.Reshaped({2, 2, 4}),
                     Tensor::Of<int32_t>({2}, {2, 1})};
  EXPECT_EQ(RelativeError(
                RoiPoolSets(features, sets, kTwoByTwo).value().values,
                Tensor::Of<float>({4, 2, 2, 1}, {1, 2, 5, 6, 6, 8, 14, 16, 27,
                                                 28, 31, 32, 0, 0, 0, 0})),
            0);

  const Tensor clip = features.Reshaped({1, 2, 4, 4, 1});
  const RoiPooled tubes =
      RoiPoolSets(clip, {boxes.Reshaped({1, 2, 2, 4})}, kTwoByTwo).value();
  EXPECT_EQ(RelativeError(
                tubes.values[0],
                Tensor::Of<float>({2, 2, 2, 1}, {1, 2, 5, 6, 22, 24, 30, 32})),
            0);
  const Tensor gradient = Tensor::Zeros(clip.shape());
  ASSERT_OK(RoiPoolBackward(tubes.values, tubes.argmax, kTwoByTwo, gradient));
  EXPECT_EQ(gradient.ToVector<float>().back(), 64);
}

TEST(RoiPoolTest, RefusesBadArguments) {
  const Tensor features = Counting({1, 4, 4, 2});
  const Tensor rois = Rois({0, 0, 0, 3, 3});
  EXPECT_ERROR(RoiPool(features, Tensor::Zeros({1, 4}), {}), "rois must be");
  EXPECT_ERROR(RoiPool(features, rois, {.height = 0}), "must be positive");
  EXPECT_ERROR(RoiPool(Tensor::Zeros({1, 0, 4, 2}), rois, {}), "are empty");
  const RoiPooled pooled = RoiPool(features, rois, kTwoByTwo).value();
  EXPECT_ERROR(RoiPoolBackward(pooled.values, {}, kTwoByTwo, features),
               "argmax is missing");
  EXPECT_ERROR(RoiPoolBackward(pooled.values, pooled.argmax, kTwoByTwo,
                               Tensor::Zeros({1, 2, 2, 2})),
               "points past");
}

TEST(OriginalDefectTest, PoolingKeepsMaximaBelowMinusOne) {
  EXPECT_EQ(Pool(Counting({1, 4, 4, 1}, -100), {0, 0, 0, 3, 3}),
            (Floats{-95, -93, -87, -85}));
  EXPECT_EQ(Pool(Tensor::Full({1, 4, 4, 1}, -INFINITY), {0, 0, 0, 3, 3}),
            Floats(4, -INFINITY));
}

TEST(OriginalDefectTest, PoolingHasABackwardPass) {
  // All four bins have the middle cell, and all their cells tie.
  const Tensor features = Tensor::Full({1, 3, 3, 1}, 1.0f);
  const RoiPooled pooled =
      RoiPool(features, Rois({0, 0, 0, 2, 2}), kTwoByTwo).value();
  ASSERT_OK(RoiPoolBackward(Counting({1, 2, 2, 1}, 10), pooled.argmax,
                            kTwoByTwo, features));
  EXPECT_EQ(features.ToVector<float>(),
            (Floats{11, 12, 1, 13, 14, 1, 1, 1, 1}));
}

TEST(OriginalDefectTest, PoolingReadsTheLayoutThatItIsTold) {
  const Tensor features = Counting({1, 2, 2, 2});
  RoiPoolOptions options{.height = 1, .width = 1};
  EXPECT_EQ(Pool(features, {0, 0, 0, 16, 16}, options), (Floats{6, 7}));
  options.feature_layout = Layout::kNchw;
  EXPECT_EQ(Pool(features, {0, 0, 0, 16, 16}, options), (Floats{3, 7}));
}

TEST(OriginalDefectTest, PoolingTakesAnyBatchAndChecksIndices) {
  const Tensor features = Counting({3, 2, 2, 1});
  EXPECT_EQ(Pool(features, {2, 0, 0, 1, 1, 0, 0, 0, 1, 1}),
            (Floats{8, 9, 10, 11, 0, 1, 2, 3}));
  for (const float index : {3.0f, -1.0f, 0.5f, NAN}) {
    const Tensor rois = Rois({index, 0, 0, 1, 1});
    EXPECT_ERROR(RoiPool(features, rois, kTwoByTwo), "batch index");
  }
}

}  // namespace
}  // namespace frcnn
