#include <cmath>
#include <vector>

#include "frcnn/base/random.h"
#include "frcnn/base/testing.h"
#include "frcnn/ops/balanced_sample.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/ops/decode_boxes.h"
#include "frcnn/ops/detections.h"
#include "frcnn/ops/device_testing.h"
#include "frcnn/ops/match.h"
#include "frcnn/ops/nms.h"
#include "frcnn/ops/normalize_deltas.h"
#include "frcnn/ops/roi_align.h"
#include "frcnn/ops/roi_pool.h"
#include "frcnn/ops/rows.h"
#include "frcnn/ops/small_boxes.h"
#include "frcnn/ops/tile_boxes.h"
#include "frcnn/ops/top_k.h"

namespace frcnn {
namespace {

using RegionTest = DeviceTest;
FRCNN_ON_EVERY_DEVICE(RegionTest);

constexpr Box kImage = {0, 0, 160, 120};

// Of three images: one full, one empty, and one half full.
BoxSets Sets(int64_t rows, int64_t frames, uint64_t seed, float max_side = 90) {
  const Shape shape =
      frames > 1 ? Shape{3, rows, frames, 4} : Shape{3, rows, 4};
  const int32_t full = rows;
  return {RandomBoxes(shape, kImage, 4, max_side, seed),
          Tensor::Of<int32_t>({3}, {full, 0, full / 2})};
}

template <typename T = int32_t>
Tensor Integers(const Shape& shape, int low, int high, uint64_t seed) {
  Tensor tensor = Tensor::Empty(shape, DTypeOf<T>());
  for (int64_t i = 0; i < tensor.size(); ++i)
    tensor.data<T>()[i] = low + RandomKey(seed).Below(high - low + 1, i);
  return tensor;
}

Tensor ImageSizes() {
  return Tensor::Of<int32_t>({3, 2}, {120, 160, 90, 160, 120, 100});
}

TEST_P(RegionTest, MatchesSamplesAndMakesTargets) {
  const MatchOptions variants[] = {
      {},
      {.positive_iou = 0.7, .negative_iou = 0.3, .keep_best_candidates = true},
      {.positive_iou = 0.7,
       .negative_iou = 0.6,
       .keep_best_candidates = true,
       .clobber_positives = true,
       .allowed_border = 8,
       .min_negative_iou = 0.1,
       .ignore_exact = true}};
  const Tensor keys = Tensor::Of<uint64_t>({3}, {1, 2, 3});
  const DeltaStatistics statistics = {Random({6, 4}, 1),
                                      Tensor::Full({6, 4}, 0.5f)};
  for (const auto& [frames, count] : {std::pair(1, 12), {3, 12}, {1, 0}}) {
    const BoxSets truth = Sets(count, frames, 1);
    const Objects objects = {truth.boxes, truth.counts,
                             Integers({3, count}, 1, 5, 2),
                             Integers<uint8_t>({3, count}, 0, 1, 3)};
    const BoxSets proposals = Sets(700, frames, 4);
    const BoxSets joined = AppendBoxes(proposals, truth).value();
    const BoxSets joined_there =
        AppendBoxes(There(proposals), There(truth)).value();
    ExpectSame(joined_there.boxes, joined.boxes);
    ExpectSame(joined_there.counts, joined.counts);

    for (const BoxSets& candidates : {joined, {proposals.boxes.Slice(0, 1)}}) {
      for (const MatchOptions& options : variants) {
        const Tensor sizes =
            options.allowed_border > 0 ? ImageSizes() : Tensor();
        const auto run = [&](const BoxSets& boxes, const Objects& labelled) {
          Device* place = boxes.boxes.device();
          const Matches matches =
              Match(boxes, labelled, options, sizes.To(place)).value();
          const Selection sample =
              BalancedSample(matches.labels, 64, 0.1, keys.To(place),
                             Purpose::kRoiSample)
                  .value();
          const BoxTargets targets =
              MakeBoxTargets(boxes, labelled, matches, sample, kBoxHeadCoder)
                  .value();
          EXPECT_OK(ScalePositiveWeights(targets, 0.3));
          return std::vector{matches.labels,
                             matches.objects,
                             sample.indices,
                             sample.counts,
                             targets.boxes,
                             targets.labels,
                             targets.objects,
                             targets.deltas,
                             targets.weights,
                             targets.positive_counts,
                             NormalizeDeltas(targets, statistics).value()};
        };
        const std::vector<Tensor> expected = run(candidates, objects);
        const std::vector<Tensor> actual =
            run(There(candidates), There(objects));
        for (size_t i = 0; i < expected.size(); ++i) {
          SCOPED_TRACE(i);
          ExpectSame(actual[i], expected[i]);
        }
      }
    }
  }
  const Tensor deltas = Random({5, 48}, 2);
  ExpectSame(DenormalizeDeltas(There(deltas), statistics).value(),
             DenormalizeDeltas(deltas, statistics).value());
}

TEST_P(RegionTest, RanksWithTiesAndNans) {
  for (const int64_t length : {0, 1, 20000}) {
    const Tensor scores = Integers<float>({3, length}, -50, 50, 1);
    for (float& score : scores.values<float>())
      score = score == 7 ? NAN : score == 8 ? -0.f : score;
    for (const int64_t k : {0, 300, 50000})
      ExpectSame(TopK(There(scores), k).value(), TopK(scores, k).value());
  }
}

TEST_P(RegionTest, Suppresses) {
  for (const auto& [rows, frames] : {std::pair(1100, 1), {300, 2}, {0, 1}}) {
    const BoxSets boxes = Sets(rows, frames, 1);
    if (rows > 0) boxes.boxes.data<float>()[1] = NAN;
    const Tensor scores = Integers<float>({3, rows}, 0, 200, 2);
    // More groups than a device has lots.
    for (const Tensor& groups : {Tensor(), Integers({3, rows}, -1, 3, 3),
                                 Integers({3, rows}, 0, 70, 4)}) {
      for (const NmsOptions options :
           {NmsOptions{0.3, 2000, 6}, {0.6, 45}, {0.5, 0}}) {
        const Selection expected = Nms(boxes, scores, groups, options).value();
        const Selection actual =
            Nms(There(boxes), There(scores), There(groups), options).value();
        ExpectSame(actual.indices, expected.indices);
        ExpectSame(actual.counts, expected.counts);
      }
    }
  }
}

TEST_P(RegionTest, SelectsDetections) {
  const BoxSets rois = Sets(60, 1, 1);
  const Tensor logits = Random({180, 6}, 2, 2);
  const Tensor deltas = Random({180, 24}, 3);
  const DetectionSets expected =
      SelectDetections(logits, deltas, rois, ImageSizes(), {}).value();
  const DetectionSets actual =
      SelectDetections(There(logits), There(deltas), There(rois),
                       There(ImageSizes()), {})
          .value();
  ExpectSame(actual.boxes, expected.boxes);
  ExpectSame(actual.labels, expected.labels);
  ExpectSame(actual.scores, expected.scores);
  ExpectSame(actual.counts, expected.counts);
}

TEST_P(RegionTest, TilesDecodesDropsAndMovesBoxes) {
  const auto run = [&](Device* place) {
    const Tensor grid = Tensor::Empty({3, 5, 2, 2, 4}, DType::kFloat32, place);
    EXPECT_OK(
        TileBoxes(RandomBoxes({2, 4}, kImage, 4, 30, 1).To(place), 8, 7, grid));
    const Tensor boxes =
        DecodeBoxes(Random({3, 10, 2, 4}, 2).To(place),
                    grid.Reshaped({3, 10, 2, 4}), ImageSizes().To(place), {})
            .value();
    const Tensor dropped = boxes.Clone();
    const Tensor scores = Random({3, 10}, 3).To(place);
    EXPECT_OK(DropSmallBoxes(9, Tensor::Of<float>({3}, {1, 2, 0.5}).To(place),
                             dropped, scores));
    const Tensor indices = Integers({3, 4}, -1, 9, 4).To(place);
    const Tensor bytes = Integers<uint8_t>({1, 10, 3}, 0, 255, 5).To(place);
    return std::vector{
        grid,
        boxes,
        TopK(scores, 10).value(),
        Nms({dropped}, scores, {}, {1, 10})->counts,
        GatherRows(boxes, indices).value(),
        GatherRows(bytes, indices).value(),
        ConcatRows({{boxes, GatherRows(boxes, indices).value()}}).value(),
        ConcatRows({{bytes, bytes}}).value()};
  };
  const std::vector<Tensor> expected = run(nullptr);
  const std::vector<Tensor> actual = run(device());
  for (size_t i = 0; i < expected.size(); ++i) {
    SCOPED_TRACE(i);
    ExpectSame(actual[i], expected[i]);
  }
}

TEST_P(RegionTest, AlignsOverAPyramid) {
  struct Case {
    int64_t rows;
    int64_t frames;
    int64_t channels;
    RoiAlignOptions options;
  };
  const Pyramid pyramid = {.finest_stride = 8, .canonical_side = 50};
  // The first has more regions than a team looks at together.
  const Case cases[] = {{1100, 1, 8, {2, 2, false, pyramid}},
                        {40, 3, 5, {7, 0, true, pyramid}},
                        {30, 1, 24, {14, 2, true, pyramid}},
                        {0, 1, 8, {}}};
  for (const Case& c : cases) {
    const BoxSets rois = Sets(c.rows, c.frames, 1, 250);
    if (c.rows > 0) {
      // One that is not finite, and one that is inverted.
      float* corners = rois.boxes.data<float>();
      corners[0] = NAN;
      std::swap(corners[4 * c.frames], corners[4 * c.frames + 2]);
    }
    std::vector<Tensor> levels;
    std::vector<Tensor> there;
    for (const int64_t stride : {8, 16, 32}) {
      Shape shape = {3, 120 / stride, 160 / stride, c.channels};
      if (c.frames > 1) shape.insert(shape.begin() + 1, c.frames);
      there.push_back(Activation(levels.emplace_back(Random(shape, stride))));
    }
    const Tensor pooled = RoiAlign(levels, rois, c.options).value();
    ExpectClose(RoiAlign(there, There(rois), c.options).value(), pooled);
    const Tensor gradient = Random(pooled.shape(), 2);
    ASSERT_OK(RoiAlignBackward(gradient, rois, c.options, levels));
    ASSERT_OK(
        RoiAlignBackward(Activation(gradient), There(rois), c.options, there));
    for (size_t i = 0; i < levels.size(); ++i) ExpectClose(there[i], levels[i]);
  }
}

TEST_P(RegionTest, PoolsRegionsByMaximum) {
  const BoxSets rois = Sets(50, 2, 1, 200);
  const Tensor features = Random({3, 2, 8, 10, 5}, 2);
  const Tensor there = Activation(features);
  const RoiPooled expected = RoiPoolSets(features, rois, {}).value();
  const RoiPooled actual = RoiPoolSets(there, There(rois), {}).value();
  ExpectSame(actual.values, expected.values);
  ExpectSame(actual.argmax, expected.argmax);
  const Tensor gradient = Random(expected.values.shape(), 3);
  ASSERT_OK(RoiPoolBackward(gradient, expected.argmax, {}, features));
  ASSERT_OK(RoiPoolBackward(Activation(gradient), actual.argmax, {}, there));
  ExpectClose(there, features);

  EXPECT_ERROR(
      RoiPool(there[0], There(Tensor::Of<float>({1, 5}, {2, 0, 0, 9, 9})), {}),
      "batch index 2");
}

}  // namespace

}  // namespace frcnn
