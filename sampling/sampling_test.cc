// ImageOrder, SampleRois and Prefetcher.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <latch>
#include <map>
#include <numeric>
#include <set>
#include <stdexcept>
#include <thread>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/sampling/image_order.h"
#include "frcnn/sampling/prefetcher.h"
#include "frcnn/sampling/roi_sampling.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

using Ints = std::vector<int32_t>;

Ints Visits(const ImageOrder& order, int begin, int count) {
  Ints visits(count);
  for (int i = 0; i < count; ++i) visits[i] = order.At(begin + i);
  return visits;
}

std::vector<bool> EveryThird(int images) {
  std::vector<bool> groups(images);
  for (int i = 0; i < images; i += 3) groups[i] = true;
  return groups;
}

TEST(ImageOrderTest, VisitsEachImageOnceAnEpoch) {
  for (const int images : {1, 2, 7, 24, 101}) {
    Ints all(images);
    std::iota(all.begin(), all.end(), 0);
    for (const int batch : {1, 2, 5, 16}) {
      const ImageOrder order(EveryThird(images), batch, images + batch);
      for (int epoch = 0; epoch < 5; ++epoch) {
        Ints visits = Visits(order, epoch * images, images);
        std::ranges::sort(visits);
        EXPECT_EQ(visits, all) << images << " images, batch " << batch;
      }
    }
  }
}

TEST(ImageOrderTest, DependsOnSeedAndEpoch) {
  const auto epoch = [](int seed, int index) {
    return Visits(ImageOrder(std::vector<bool>(30), 2, seed), 30 * index, 30);
  };
  EXPECT_EQ(epoch(1, 0), epoch(1, 0));
  EXPECT_NE(epoch(1, 0), epoch(2, 0));
  EXPECT_NE(epoch(1, 0), epoch(1, 2));
}

TEST(ImageOrderTest, MixesGroupsAtMostOnceAnEpochAndInterleavesThem) {
  constexpr int kImages = 101;
  constexpr int kEpochs = 6;
  const std::vector<bool> groups = EveryThird(kImages);
  for (const int batch : {2, 3, 8}) {
    const ImageOrder order(groups, batch, 1);
    int mixed = 0;
    int changes = 0;
    for (int begin = 0; begin + 2 * batch <= kEpochs * kImages;
         begin += batch) {
      const Ints visits = Visits(order, begin, batch);
      mixed += std::ranges::any_of(
          visits, [&](int i) { return groups[i] != groups[visits[0]]; });
      changes += groups[visits[0]] != groups[order.At(begin + batch)];
    }
    EXPECT_LE(mixed, kEpochs);
    EXPECT_GT(changes, 3 * kEpochs);
  }
}

TEST(ImageOrderTest, AllOrdersAreEquallyLikely) {
  const ImageOrder order(std::vector<bool>(4), 4, 1);
  std::map<Ints, int> counts;
  for (int epoch = 0; epoch < 24 * 400; ++epoch)
    ++counts[Visits(order, 4 * epoch, 4)];
  EXPECT_EQ(counts.size(), 24);
  // Five standard deviations.
  for (const auto& [visits, count] : counts) EXPECT_NEAR(count, 400, 100);
}

TEST(SampleRoisTest, AppendsObjectsAfterTheUsedProposals) {
  const Box object{0, 0, 10, 10};
  const Box crowd{100, 100, 200, 200};
  const BoxSets proposals{
      BoxTensor(
          {{50, 50, 60, 60}, {1, 0, 11, 10}, {120, 120, 130, 130}, object}),
      Tensor::Of<int32_t>({1}, {3})};
  const Objects objects{.boxes = BoxTensor({crowd, object}),
                        .labels = Tensor::Of<int32_t>({1, 2}, {2, 5}),
                        .ignored = Tensor::Of<uint8_t>({1, 2}, {1, 0})};
  RoiSamplingOptions options;
  options.set_samples(4);
  options.set_foreground_fraction(0.5);
  const BoxTargets targets =
      SampleRois(proposals, objects, Tensor::Of<uint64_t>({1}, {1}), options)
          .value();
  EXPECT_EQ(targets.indices.ToVector<int32_t>(), (Ints{1, 4, 0, -1}));
  EXPECT_EQ(targets.labels.ToVector<int32_t>(), (Ints{5, 5, 0, -1}));
  EXPECT_EQ(targets.objects.ToVector<int32_t>(), (Ints{1, 1, -1, -1}));
  EXPECT_EQ(targets.weights.ToVector<float>(),
            (std::vector<float>{1, 1, 0, 0}));
  EXPECT_EQ(targets.deltas[0][0].ToVector<float>(),
            (std::vector<float>{-1, 0, 0, 0}));
}

TEST(SampleRoisTest, KeepsQuotasAndThresholdsWithoutRepeats) {
  RoiSamplingOptions options;
  options.set_samples(32);
  options.set_background_iou(0.4f);
  for (uint64_t seed = 0; seed < 10; ++seed) {
    const BoxSets proposals{
        RandomBoxes({2, 300, 4}, {0, 0, 60, 60}, 15, 40, seed)};
    const Objects objects{
        RandomBoxes({2, 6, 4}, {0, 0, 60, 60}, 15, 40, seed + 99),
        Tensor::Of<int32_t>({2}, {0, 6})};
    const BoxTargets targets =
        SampleRois(proposals, objects, Tensor::Full({2}, seed), options)
            .value();
    EXPECT_EQ(targets.labels[0].ToVector<int32_t>(), Ints(32, 0));
    EXPECT_EQ(targets.positive_counts.ToVector<int32_t>(), (Ints{0, 8}));
    const Ints indices = targets.indices[1].ToVector<int32_t>();
    EXPECT_EQ(std::set(indices.begin(), indices.end()).size(), 32);
    const std::vector<Box> rois = ToBoxes(targets.boxes[1]);
    for (int i = 0; i < 32; ++i) {
      float best = 0;
      for (const Box& object : ToBoxes(objects.boxes[1]))
        best = std::max(best, Iou(rois[i], object));
      EXPECT_TRUE(i < 8 ? best >= 0.5f : best < 0.4f) << best;
    }
  }
}

TEST(SampleRoisTest, DrawsUniformlyFromTheEligibleRegions) {
  // Proposal i has the IoU (i + 1) / 20, so the last is the object's own box.
  std::vector<Box> proposals;
  for (float height = 1; proposals.size() < 20; ++height)
    proposals.push_back({0, 0, 10, height});
  RoiSamplingOptions options;
  options.set_samples(8);
  options.set_min_background_iou(0.1f);
  options.set_exclude_objects(true);
  constexpr int kDraws = 2000;
  Ints drawn(21);
  for (uint64_t key = 0; key < kDraws; ++key) {
    const BoxTargets targets =
        SampleRois({BoxTensor(proposals)}, {BoxTensor({proposals.back()})},
                   Tensor::Full({1}, key), options)
            .value();
    for (const int32_t index : targets.indices.values<int32_t>())
      ++drawn.at(index);
  }
  for (int i = 0; i < 21; ++i) {
    // 6 of 8 in the background, and 2 of 10 in the foreground.
    const double chance = i < 1 || i >= 19 ? 0 : i < 9 ? 0.75 : 0.2;
    // Five standard deviations.
    EXPECT_NEAR(drawn[i], kDraws * chance, chance == 0 ? 0 : 100) << i;
  }
}

TEST(SampleRoisTest, HandlesNoProposalsAndNoObjects) {
  const BoxTargets targets = SampleRois({BoxTensor({})}, {BoxTensor({})},
                                        Tensor::Of<uint64_t>({1}, {1}), {})
                                 .value();
  EXPECT_EQ(targets.labels.ToVector<int32_t>(), Ints(512, -1));
  EXPECT_EQ(targets.counts.ToVector<int32_t>(), Ints{0});
}

Minibatch Numbered(int64_t index) { return {.sources = {{.index = index}}}; }

TEST(PrefetcherTest, DeliversInOrderWhenLoadsFinishOutOfOrder) {
  std::latch later_loads_done(2);
  const auto load = [&](int64_t index) {
    EXPECT_EQ(ThreadCount(), 1);
    if (index == 5) later_loads_done.wait();
    if (index == 6 || index == 7) later_loads_done.count_down();
    return Numbered(index);
  };
  Prefetcher batches(load, 5, 200, {.threads = 3, .capacity = 4});
  for (int i = 5; i < 200; ++i) EXPECT_EQ(batches.Next()->sources[0].index, i);
  EXPECT_ERROR(batches.Next(), "no more batches");
}

TEST(PrefetcherTest, DeliversErrorsInTheirPlace) {
  const auto load = [](int64_t index) -> absl::StatusOr<Minibatch> {
    if (index == 1) return absl::DataLossError("cat.jpg is truncated");
    if (index == 2) throw std::runtime_error("decoder broke");
    return Numbered(index);
  };
  Prefetcher batches(load, 0, 4, {.threads = 2});
  EXPECT_OK(batches.Next());
  EXPECT_ERROR(batches.Next(), "cat.jpg");
  EXPECT_ERROR(batches.Next(), "decoder broke");
  EXPECT_OK(batches.Next());
}

TEST(PrefetcherTest, StaysWithinItsCapacityAndStopsWhenDestroyed) {
  std::atomic<int> loads = 0;
  const auto load = [&](int64_t index) {
    ++loads;
    return Numbered(index);
  };
  {
    Prefetcher batches(load, 0, INT64_MAX, {.threads = 4, .capacity = 3});
    EXPECT_OK(batches.Next());
    while (loads < 4) std::this_thread::yield();
  }
  EXPECT_EQ(loads, 4);
}

}  // namespace
}  // namespace frcnn
