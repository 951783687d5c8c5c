// TopK, Nms, SelectDetections and the row ops that go with them.

#include "frcnn/ops/nms.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "frcnn/base/testing.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/ops/detections.h"
#include "frcnn/ops/rows.h"
#include "frcnn/ops/simd_testing.h"
#include "frcnn/ops/top_k.h"
#include "frcnn/tensor/testing.h"
#include "gtest/gtest.h"

namespace frcnn {
namespace {

using Ints = std::vector<int32_t>;

// With many ties.
Tensor CoarseScores(Shape shape) {
  Tensor scores = RandomTensor(std::move(shape), 5, 20);
  for (float& score : scores.values<float>()) score = std::round(score);
  return scores;
}

Ints ByScore(const float* scores, int count) {
  Ints order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order,
                           [&](int a, int b) { return scores[a] > scores[b]; });
  return order;
}

Ints PlainNms(const std::vector<Box>& boxes, int frames, const float* scores,
              const int32_t* groups, int count, float max_iou) {
  Ints kept;
  for (const int64_t i : ByScore(scores, count)) {
    const auto suppresses = [&](int64_t k) {
      return groups[k] == groups[i] &&
             Iou(Tube{&boxes[i * frames], frames},
                 Tube{&boxes[k * frames], frames}) > max_iou;
    };
    if (groups[i] >= 0 && std::ranges::none_of(kept, suppresses))
      kept.push_back(i);
  }
  return kept;
}

TEST(TopKTest, AgreesWithAStableSort) {
  const Tensor scores = CoarseScores({2, 1001});
  for (const int k : {0, 1, 77, 1001, 5000}) {
    Ints expected = ByScore(scores[1].data<float>(), 1001);
    expected.resize(std::min(k, 1001));
    EXPECT_EQ(TopK(scores, k).value()[1].ToVector<int32_t>(), expected);
  }
}

TEST(TopKTest, OrdersSpecialValues) {
  const Tensor scores =
      Tensor::Of<float>({1, 6}, {NAN, -INFINITY, -0.0f, 0, INFINITY, -1});
  EXPECT_EQ(TopK(scores, 6)->ToVector<int32_t>(), (Ints{4, 2, 3, 5, 1, 0}));
  EXPECT_EQ(TopK(Tensor::Zeros({2, 0}), 3)->shape(), (Shape{2, 0}));
}

TEST(NmsTest, AgreesWithThePlainAlgorithm) {
  constexpr int kCapacity = 1403;
  const Ints counts = {kCapacity, 0, 37};
  const Tensor scores = CoarseScores({3, kCapacity});
  for (const auto& [frames, group_count] : {std::pair{1, 1}, {1, 5}, {3, 2}}) {
    const BoxSets boxes{
        RandomBoxes({3, kCapacity, frames, 4}, {0, 0, 30, 20}, 6, 40, 1),
        Tensor::Of({3}, counts)};
    const Tensor groups = Tensor::Empty({3, kCapacity}, DType::kInt32);
    for (int i = 0; i < groups.size(); ++i)
      groups.data<int32_t>()[i] = i % 11 == 0 ? -1 : i % group_count * 100;
    for (int n = 0; n < 3; ++n) {
      const Ints all =
          PlainNms(ToBoxes(boxes.boxes[n]), frames, scores[n].data<float>(),
                   groups[n].data<int32_t>(), counts[n], 0.4f);
      for (const int limit : {20, kCapacity}) {
        Ints expected = all;
        expected.resize(limit, -1);
        ForEachSimdTarget([&] {
          const Selection kept =
              Nms(boxes, scores, groups, {.max_iou = 0.4f, .max_kept = limit})
                  .value();
          EXPECT_EQ(kept.indices[n].ToVector<int32_t>(), expected);
          EXPECT_EQ(kept.counts.data<int32_t>()[n],
                    std::min<int>(limit, all.size()));
        });
      }
    }
  }
}

TEST(NmsTest, LooksPastAnyNumberOfDuplicates) {
  constexpr int kCount = 5000;
  const Tensor boxes = Tensor::Empty({1, kCount, 4});
  const Tensor scores = Tensor::Empty({1, kCount});
  for (int i = 0; i < kCount; ++i) {
    const float left = i == kCount - 1 ? 50 : 0;
    boxes[0][i].CopyFrom(Tensor::Of<float>({4}, {left, 0, left + 9, 9}));
    scores.data<float>()[i] = -i;
  }
  EXPECT_EQ(Nms({boxes}, scores, {}, {.max_iou = 0.5f, .max_kept = 3})
                ->indices.ToVector<int32_t>(),
            (Ints{0, kCount - 1, -1}));
}

TEST(NmsTest, KeepsAnIouAtTheThresholdAndDropsSmallBoxes) {
  const Tensor boxes = BoxTensor({{0, 0, 4, 1.9f},
                                  {0, 0, NAN, 2},
                                  {0, 0, 4, 2},
                                  {0, 0, 2, 2},
                                  {0, 0, 3, 2}});
  const Tensor scores = Tensor::Of<float>({1, 5}, {5, 4, 3, 2, 1});
  const NmsOptions options{.max_iou = 0.5f, .max_kept = 3, .min_side = 2};
  EXPECT_EQ(Nms({boxes}, scores, {}, options)->indices.ToVector<int32_t>(),
            (Ints{2, 3, -1}));
  EXPECT_EQ(Nms({BoxTensor({})}, Tensor::Zeros({1, 0}), {}, options)
                ->counts.ToVector<int32_t>(),
            Ints{0});
  EXPECT_ERROR(Nms({boxes}, Tensor::Zeros({1, 4}), {}, options),
               "scores must be");
  EXPECT_ERROR(Nms({boxes}, scores, {}, {.max_iou = 70}), "from 0 to 1");
}

// Decodes every class of every region, as torchvision does.
void ExpectPlainDetections(int classes, int frames, float min_score) {
  constexpr int64_t kRois = 21;
  constexpr int kLimit = 40;
  const Ints counts = {kRois, 2};
  const BoxSets rois{
      RandomBoxes({2, kRois, frames, 4}, {0, 0, 60, 40}, 15, 40, 1),
      Tensor::Of({2}, counts)};
  const Tensor logits = RandomTensor({2 * kRois, classes}, 2, 3);
  const Tensor deltas =
      RandomTensor({2 * kRois, int64_t{4} * classes * frames}, 3);
  const Tensor sizes = Tensor::Of<int32_t>({2, 2}, {30, 35, 40, 60});
  const DetectionSets found =
      SelectDetections(logits, deltas, rois, sizes,
                       {.min_score = min_score, .max_detections = kLimit})
          .value();

  for (int n = 0; n < 2; ++n) {
    const Box image = n == 0 ? Box{0, 0, 35, 30} : Box{0, 0, 60, 40};
    std::vector<Box> boxes;
    std::vector<float> scores;
    Ints labels;
    for (int i = 0; i < counts[n]; ++i) {
      const std::vector<float> row = logits[n * kRois + i].ToVector<float>();
      const std::vector<Box> roi = ToBoxes(rois.boxes[n][i]);
      const float* delta = deltas[n * kRois + i].data<float>();
      double sum = 0;
      for (const double logit : row) sum += std::exp(logit);
      for (int k = 0; k < classes; ++k) {
        bool visible = false;
        for (int t = 0; t < frames; ++t, delta += 4) {
          boxes.push_back(
              Clip(kBoxHeadCoder.Decode(
                       {delta[0], delta[1], delta[2], delta[3]}, roi[t]),
                   image));
          visible |=
              std::min(boxes.back().width(), boxes.back().height()) >= 0.01f;
        }
        scores.push_back(std::exp(row[k]) / sum);
        labels.push_back(k > 0 && visible && scores.back() > min_score ? k
                                                                       : -1);
      }
    }
    Ints kept = PlainNms(boxes, frames, scores.data(), labels.data(),
                         scores.size(), 0.5f);
    kept.resize(std::min<int>(kept.size(), kLimit));
    ASSERT_FALSE(kept.empty());
    ASSERT_EQ(found.counts.data<int32_t>()[n], kept.size());
    for (int i = 0; i < kLimit; ++i) {
      const bool used = i < std::ssize(kept);
      EXPECT_EQ(found.labels[n].data<int32_t>()[i],
                used ? labels[kept[i]] : -1);
      EXPECT_NEAR(found.scores[n].data<float>()[i], used ? scores[kept[i]] : 0,
                  1e-5);
      EXPECT_EQ(ToBoxes(found.boxes[n][i]).back(),
                used ? boxes[(kept[i] + 1) * frames - 1] : Box{});
    }
  }
}

TEST(SelectDetectionsTest, AgreesWithDecodingEverything) {
  ExpectPlainDetections(/*classes=*/3, /*frames=*/1, /*min_score=*/0);
  ExpectPlainDetections(/*classes=*/7, /*frames=*/2, /*min_score=*/0.3f);
  ExpectPlainDetections(/*classes=*/1001, /*frames=*/1, /*min_score=*/0.05f);
}

TEST(SelectDetectionsTest, FindsNothingWithoutRegionsOrFiniteOutputs) {
  const Tensor size = Tensor::Of<int32_t>({1, 2}, {9, 9});
  const auto count = [&](const Tensor& logits, const Tensor& deltas,
                         const Tensor& rois) {
    return SelectDetections(logits, deltas, {rois}, size, {})
        .value()
        .counts.data<int32_t>()[0];
  };
  const Tensor roi = BoxTensor({{0, 0, 5, 5}});
  EXPECT_EQ(count(Tensor::Zeros({1, 2}), Tensor::Zeros({1, 8}), roi), 1);
  EXPECT_EQ(count(Tensor::Zeros({0, 2}), Tensor::Zeros({0, 8}), BoxTensor({})),
            0);
  EXPECT_EQ(count(Tensor::Full({1, 2}, NAN), Tensor::Zeros({1, 8}), roi), 0);
  EXPECT_EQ(count(Tensor::Zeros({1, 2}), Tensor::Full({1, 8}, NAN), roi), 0);
  EXPECT_ERROR(SelectDetections(Tensor::Zeros({1, 2}), Tensor::Zeros({1, 4}),
                                {roi}, size, {}),
               "deltas must be");
}

TEST(RowsTest, GathersFromOwnOrSharedRows) {
  const Tensor indices = Tensor::Of<int32_t>({2, 2}, {1, -1, 0, 1});
  EXPECT_EQ(GatherRows(Tensor::Of<int32_t>({2, 2}, {5, 6, 7, 8}), indices)
                ->ToVector<int32_t>(),
            (Ints{6, -1, 7, 8}));
  EXPECT_EQ(GatherRows(Tensor::Of<float>({1, 2, 2}, {1, 2, 3, 4}), indices)
                ->ToVector<float>(),
            (std::vector<float>{3, 4, 0, 0, 1, 2, 3, 4}));
  EXPECT_ERROR(GatherRows(Tensor::Zeros({2, 1}), indices), "index 1");
}

TEST(RowsTest, JoinsEachImagesRows) {
  std::vector<Tensor> parts = {Tensor::Of<int32_t>({2, 1}, {1, 4}),
                               Tensor::Of<int32_t>({2, 2}, {2, 3, 5, 6})};
  EXPECT_EQ(ConcatRows(parts)->ToVector<int32_t>(), (Ints{1, 2, 3, 4, 5, 6}));
  parts.push_back(Tensor::Zeros({2, 1}));
  EXPECT_ERROR(ConcatRows(parts), "must be int32");

  const Box a{0, 0, 1, 1};
  const Box b{0, 0, 2, 2};
  const BoxSets both =
      AppendBoxes({BoxTensor({a, a}), Tensor::Of<int32_t>({1}, {1})},
                  {BoxTensor({b})})
          .value();
  EXPECT_EQ(ToBoxes(both.boxes), (std::vector<Box>{a, b, {}}));
  EXPECT_EQ(both.counts.ToVector<int32_t>(), Ints{2});
}

}  // namespace
}  // namespace frcnn
