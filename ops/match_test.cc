// Match, BalancedSample and MakeBoxTargets.

#include "frcnn/ops/match.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/balanced_sample.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/ops/simd_testing.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

using Ints = std::vector<int32_t>;

constexpr MatchOptions kAnchorRules{
    .positive_iou = 0.7f, .negative_iou = 0.3f, .keep_best_candidates = true};

Ints Labels(const std::vector<Box>& candidates, const Objects& objects,
            const MatchOptions& options, const Tensor& image_sizes = {}) {
  return Match({BoxTensor(candidates)}, objects, options, image_sizes)
      .value()
      .labels.ToVector<int32_t>();
}

// Labels and best objects, from the whole matrix of IoUs.
std::pair<Ints, Ints> MatchByMatrix(const Tensor& candidates,
                                    const Tensor& objects, int frames) {
  const std::vector<Box> a = ToBoxes(candidates);
  const std::vector<Box> b = ToBoxes(objects);
  const int64_t count = candidates.dim(0);
  std::vector<float> best(count);
  Ints best_objects(count, -1);
  std::vector<bool> forced(count);
  for (int64_t g = 0; g < objects.dim(0); ++g) {
    std::vector<float> ious(count);
    for (int64_t i = 0; i < count; ++i)
      ious[i] = Iou(Tube{&a[i * frames], frames}, Tube{&b[g * frames], frames});
    const float highest = std::ranges::max(ious);
    for (int64_t i = 0; i < count; ++i) {
      if (ious[i] > best[i]) {
        best[i] = ious[i];
        best_objects[i] = g;
      }
      if (ious[i] == highest && highest > 0) forced[i] = true;
    }
  }
  Ints labels(count);
  for (int64_t i = 0; i < count; ++i)
    labels[i] = forced[i] || best[i] >= 0.7f ? 1 : best[i] < 0.3f ? 0 : -1;
  return {labels, best_objects};
}

TEST(MatchTest, AgreesWithTheFullMatrix) {
  const Ints counts = {13, 0, 5};
  for (const auto& [count, frames] :
       {std::pair{1, 1}, {37, 3}, {777, 2}, {9001, 1}}) {
    // Runs of neighbours, as anchors come, so that blocks skip objects.
    const Tensor candidates = Tensor::Empty({1, count, frames, 4});
    for (int i = 0; i < count; ++i) {
      const float y = 60.0f * (i * 7 % count) / count;
      const Tensor tube = RandomBoxes({frames, 4}, {0, y, 20, y}, 3, 8, i);
      std::ranges::copy(tube.values<float>(), candidates[0][i].data<float>());
    }
    const Objects objects{
        RandomBoxes({3, 13, frames, 4}, {0, 0, 30, 60}, 1, 12, 2),
        Tensor::Of({3}, counts)};
    for (int n = 0; n < 3; ++n) {
      const auto expected = MatchByMatrix(
          candidates[0], objects.boxes[n].Slice(0, counts[n]), frames);
      ForEachSimdTarget([&] {
        const Matches matches =
            Match({candidates}, objects, kAnchorRules).value();
        EXPECT_EQ(matches.labels[n].ToVector<int32_t>(), expected.first);
        EXPECT_EQ(matches.objects[n].ToVector<int32_t>(), expected.second);
      });
    }
  }
}

TEST(MatchTest, ThresholdsIncludeTheirLowerEnds) {
  EXPECT_EQ(Labels({{0, 0, 7, 1},
                    {0, 0, 6, 1},
                    {0, 0, 3, 1},
                    {0, 0, 2, 1},
                    {0, 0, NAN, 1}},
                   {BoxTensor({{0, 0, 10, 1}})},
                   {.positive_iou = 0.7f, .negative_iou = 0.3f}),
            (Ints{1, -1, -1, 0, 0}));
}

TEST(MatchTest, KeepsTiedBestCandidatesUnlessClobbered) {
  const std::vector<Box> candidates = {
      {0, 0, 10, 10}, {2, 2, 12, 12}, {0, 0, 20, 20}};
  const Objects tiny{BoxTensor({{4, 4, 5, 5}})};
  EXPECT_EQ(Labels(candidates, tiny, kAnchorRules), (Ints{1, 1, 0}));
  MatchOptions clobber = kAnchorRules;
  clobber.clobber_positives = true;
  EXPECT_EQ(Labels(candidates, tiny, clobber), (Ints{0, 0, 0}));
}

TEST(MatchTest, AnObjectThatOverlapsNothingMakesNoPositive) {
  EXPECT_EQ(Labels({{0, 0, 4, 4}, {9, 9, 12, 12}}, {BoxTensor({{5, 5, 6, 6}})},
                   kAnchorRules),
            (Ints{0, 0}));
}

TEST(MatchTest, IgnoredRegionsGiveNeitherPositivesNorNegatives) {
  const Objects objects{
      .boxes = BoxTensor({{0, 0, 100, 100}, {10, 10, 20, 20}}),
      .ignored = Tensor::Of<uint8_t>({1, 2}, {1, 0})};
  const std::vector<Box> candidates = {
      {0, 0, 100, 100},  // The region itself.
      {50, 50, 55, 55},  // Inside it.
      {0, 0, 150, 150},  // Around it.
      {10, 10, 20, 20},  // A real object inside it.
      {96, 0, 106, 10},  // Mostly outside it.
      {0, 0, 900, 900},  // Far larger.
  };
  EXPECT_EQ(Labels(candidates, objects, kAnchorRules),
            (Ints{-1, -1, -1, 1, 0, 0}));
}

TEST(MatchTest, CandidatesPastTheBorderAreNobodysBest) {
  const std::vector<Box> candidates = {
      {-1, 0, 10, 10}, {0, 0, 30, 20}, {0, 0, 30, 21}};
  const Objects objects{BoxTensor({{0, 0, 10, 10}})};
  const Tensor size = Tensor::Of<int32_t>({1, 2}, {20, 30});
  EXPECT_EQ(Labels(candidates, objects, kAnchorRules, size), (Ints{-1, 1, -1}));
  MatchOptions lenient = kAnchorRules;
  lenient.allowed_border = 1;
  EXPECT_EQ(Labels(candidates, objects, lenient, size), (Ints{1, 0, 0}));
}

TEST(MatchTest, FindsEachOfThousandsOfObjects) {
  std::vector<Box> boxes;
  for (int y = 0; y < 50; ++y) {
    for (int x = 0; x < 60; ++x) boxes.push_back(Shift({0, 0, 1, 1}, x, y));
  }
  const Matches matches =
      Match({BoxTensor(boxes)}, {BoxTensor(boxes)}, kAnchorRules).value();
  for (int i = 0; i < 3000; ++i)
    ASSERT_EQ(matches.objects.data<int32_t>()[i], i);
}

TEST(MatchTest, HandlesEmptySetsAndUnusedRows) {
  const Objects none{BoxTensor({})};
  EXPECT_EQ(Labels({}, none, kAnchorRules), Ints{});
  const BoxSets candidates{BoxTensor({{0, 0, 1, 1}, {0, 0, 1, 1}}),
                           Tensor::Of<int32_t>({1}, {1})};
  EXPECT_EQ(Match(candidates, none, {})->labels.ToVector<int32_t>(),
            (Ints{0, -1}));
}

TEST(MatchTest, RefusesBadArguments) {
  const Tensor one = BoxTensor({{0, 0, 1, 1}});
  EXPECT_ERROR(Match({Tensor::Zeros({1, 1, 5})}, {one}, {}),
               "candidates must be");
  EXPECT_ERROR(Match({Tensor::Zeros({1, 1, 2, 4})}, {one}, {}), "do not suit");
  EXPECT_ERROR(Match({one}, {one, Tensor::Of<int32_t>({1}, {2})}, {}),
               "count of 2");
  EXPECT_ERROR(Match({one}, {one}, {.positive_iou = 0.2f}), "IoU thresholds");
}

Ints Sample(const Ints& labels, int size, double fraction, uint64_t key) {
  const Selection sample =
      BalancedSample(Tensor::Of({1, std::ssize(labels)}, labels), size,
                     fraction, Tensor::Of<uint64_t>({1}, {key}),
                     Purpose::kRoiSample)
          .value();
  Ints indices = sample.indices.ToVector<int32_t>();
  EXPECT_EQ(sample.counts.data<int32_t>()[0],
            size - std::ranges::count(indices, -1));
  return indices;
}

TEST(BalancedSampleTest, TakesTheSmallestPriorities) {
  for (uint64_t seed = 0; seed < 30; ++seed) {
    Ints labels(RandomKey(seed).Below(300));
    const int kinds = 2 + seed % 3;
    for (int i = 0; i < std::ssize(labels); ++i)
      labels[i] = RandomKey(seed).Below(kinds, i + 1) - 1;
    const RandomKey key = RandomKey(seed).Fork(Purpose::kRoiSample);
    Ints expected;
    for (const bool positive : {true, false}) {
      Ints kind;
      for (int i = 0; i < std::ssize(labels); ++i) {
        if (labels[i] >= 0 && (labels[i] > 0) == positive) kind.push_back(i);
      }
      std::ranges::sort(kind, {}, [&](int i) { return key.Bits(i); });
      kind.resize(std::min(kind.size(), positive ? 7 : 30 - expected.size()));
      std::ranges::sort(kind);
      expected.insert(expected.end(), kind.begin(), kind.end());
    }
    expected.resize(30, -1);
    EXPECT_EQ(Sample(labels, 30, 0.25, seed), expected) << seed;
  }
}

TEST(BalancedSampleTest, LeavesShortfallsUnfilled) {
  EXPECT_EQ(Sample({0, -1, 3, 0}, 4, 0.5, 1), (Ints{2, 0, 3, -1}));
  EXPECT_EQ(Sample({1, 1, 1}, 2, 0, 1), (Ints{-1, -1}));
  EXPECT_EQ(Sample({}, 2, 0.5, 1), (Ints{-1, -1}));
}

TEST(BalancedSampleTest, IsUniform) {
  constexpr int kTrials = 4000;
  Ints labels(30, 0);
  std::fill_n(labels.begin(), 10, 1);
  Ints hits(30);
  for (int seed = 0; seed < kTrials; ++seed) {
    for (const int32_t index : Sample(labels, 12, 1.0 / 6, seed)) ++hits[index];
  }
  // Five standard deviations are at most 160.
  for (int i = 0; i < 30; ++i)
    EXPECT_NEAR(hits[i], kTrials * (i < 10 ? 0.2 : 0.5), 160) << i;
}

TEST(OriginalDefectTest, AbsentFramesOfATubeAreNotRegressed) {
  const Box box{0, 0, 10, 10};
  const Box far{50, 50, 60, 60};
  const BoxSets candidates{
      BoxTensor({far, far, far, box, box, box}).Reshaped({1, 2, 3, 4})};
  const Objects objects{.boxes = BoxTensor({{1, 0, 11, 10}, {1, 0, 11, 10}, {}})
                                     .Reshaped({1, 1, 3, 4}),
                        .labels = Tensor::Of<int32_t>({1, 1}, {7}),
                        .visibility = Tensor::Of<float>({1, 1, 3}, {1, 0, 1})};
  const Matches matches = Match(candidates, objects, {}).value();
  Selection sample{Tensor::Of<int32_t>({1, 3}, {1, 0, -1}),
                   Tensor::Of<int32_t>({1}, {2})};
  const BoxTargets targets =
      MakeBoxTargets(candidates, objects, matches, sample, kBoxHeadCoder)
          .value();

  EXPECT_EQ(targets.labels.ToVector<int32_t>(), (Ints{7, 0, -1}));
  EXPECT_EQ(targets.objects.ToVector<int32_t>(), (Ints{0, -1, -1}));
  EXPECT_EQ(targets.positive_counts.ToVector<int32_t>(), Ints{1});
  EXPECT_EQ(ToBoxes(targets.boxes),
            (std::vector<Box>{box, box, box, far, far, far, {}, {}, {}}));
  EXPECT_EQ(targets.weights.shape(), (Shape{1, 3, 3}));
  EXPECT_EQ(targets.weights.ToVector<float>(),
            (std::vector<float>{1, 0, 0, 0, 0, 0, 0, 0, 0}));
  std::vector<float> deltas(36);
  deltas[0] = 1;
  EXPECT_EQ(targets.deltas.ToVector<float>(), deltas);

  sample.indices.data<int32_t>()[0] = 2;
  EXPECT_ERROR(MakeBoxTargets(candidates, objects, matches, sample, {}),
               "index 2");
}

}  // namespace
}  // namespace frcnn
