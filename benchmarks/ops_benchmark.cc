// The detection ops, at the sizes of a training step on 600x800 images.

#include <cstdint>
#include <vector>

#include "absl/log/check.h"
#include "benchmark/benchmark.h"
#include "frcnn/anchors/anchor_grid.h"
#include "frcnn/anchors/anchor_targets.h"
#include "frcnn/anchors/proposals.h"
#include "frcnn/ops/box_testing.h"
#include "frcnn/ops/detections.h"
#include "frcnn/ops/match.h"
#include "frcnn/ops/nms.h"
#include "frcnn/ops/resize.h"
#include "frcnn/ops/roi_align.h"
#include "frcnn/ops/roi_pool.h"
#include "frcnn/tensor/testing.h"

namespace frcnn {
namespace {

constexpr Box kImage{0, 0, 800, 600};

Tensor ImageSizes() { return Tensor::Of<int32_t>({1, 2}, {600, 800}); }

// 121,515 anchors.
AnchorGrid PyramidAnchors() {
  return MakeAnchorGrid({}, 608, 800,
                        {{152, 200, 4},
                         {76, 100, 8},
                         {38, 50, 16},
                         {19, 25, 32},
                         {10, 13, 64}})
      .value();
}

BoxSets Rois(int64_t count) {
  return {RandomBoxes({1, count, 4}, kImage, 16, 256, 1)};
}
Objects RandomObjects(int64_t count) {
  return {RandomBoxes({1, count, 4}, kImage, 16, 256, 2)};
}

void RoiAlignForwardPass(benchmark::State& state) {
  const Tensor map = RandomTensor({1, 150, 200, 256}, 1);
  const BoxSets rois = Rois(512);
  for (auto _ : state) CHECK_OK(RoiAlign({&map, 1}, rois, {}));
}

void RoiAlignBackwardPass(benchmark::State& state) {
  const Tensor gradient = RandomTensor({512, 7, 7, 256}, 1);
  const BoxSets rois = Rois(512);
  for (auto _ : state) {
    // torchvision's pass also starts by clearing its result.
    const Tensor map = Tensor::Zeros({1, 150, 200, 256});
    CHECK_OK(RoiAlignBackward(gradient, rois, {}, {&map, 1}));
  }
}

// The argument is 1 for channels first, in both the features and the result.
RoiPoolOptions PoolOptions(const benchmark::State& state) {
  const Layout layout = state.range(0) == 1 ? Layout::kNchw : Layout::kNhwc;
  return {.feature_layout = layout, .pooled_layout = layout};
}

Tensor PoolFeatures(const RoiPoolOptions& options) {
  const Tensor features = RandomTensor({1, 38, 50, 512}, 1);
  return options.feature_layout == Layout::kNhwc
             ? features
             : features.Permuted({0, 3, 1, 2});
}

// The second argument is 1 to keep the argmax, as torchvision always does.
void RoiPoolForwardPass(benchmark::State& state) {
  RoiPoolOptions options = PoolOptions(state);
  options.keep_argmax = state.range(1) == 1;
  const Tensor features = PoolFeatures(options);
  const BoxSets rois = Rois(300);
  for (auto _ : state) CHECK_OK(RoiPoolSets(features, rois, options));
}

void RoiPoolBackwardPass(benchmark::State& state) {
  const RoiPoolOptions options = PoolOptions(state);
  const Tensor features = PoolFeatures(options);
  const Tensor argmax =
      RoiPoolSets(features, Rois(300), options).value().argmax;
  const Tensor gradient = RandomTensor(argmax.shape(), 2);
  for (auto _ : state)
    CHECK_OK(RoiPoolBackward(gradient, argmax, options,
                             Tensor::Zeros(features.shape())));
}

// The argument is the IoU threshold, in per cent.
void NmsOf12000(benchmark::State& state) {
  const BoxSets boxes = Rois(12000);
  const Tensor scores = RandomTensor({1, 12000}, 1);
  const NmsOptions options{.max_iou = state.range(0) / 100.0f,
                           .max_kept = 12000};
  for (auto _ : state) CHECK_OK(Nms(boxes, scores, {}, options));
}

// The argument is the number of objects.
void MatchPyramid(benchmark::State& state) {
  const BoxSets anchors{PyramidAnchors().boxes};
  const Objects objects = RandomObjects(state.range(0));
  const MatchOptions options{
      .positive_iou = 0.7f, .negative_iou = 0.3f, .keep_best_candidates = true};
  for (auto _ : state) CHECK_OK(Match(anchors, objects, options));
}

void GridAndTargets(benchmark::State& state) {
  const Objects objects = RandomObjects(20);
  const Tensor keys = Tensor::Of<uint64_t>({1}, {1});
  for (auto _ : state)
    CHECK_OK(SampleAnchors(PyramidAnchors(), objects, ImageSizes(), keys, {}));
}

void TrainingProposals(benchmark::State& state) {
  const AnchorGrid grid = PyramidAnchors();
  std::vector<AnchorPredictions> predictions;
  predictions.reserve(grid.levels.size());
  for (const AnchorLevel& level : grid.levels) {
    predictions.push_back(
        {RandomTensor({1, level.height, level.width, 3}, 1),
         RandomTensor({1, level.height, level.width, 12}, 2, 0.2f)});
  }
  for (auto _ : state)
    CHECK_OK(Propose(grid, predictions, ImageSizes(), {}, /*training=*/true));
}

// The argument is the number of classes.
void DetectionsOf1000Rois(benchmark::State& state) {
  const BoxSets rois = Rois(1000);
  const Tensor logits = RandomTensor({1000, state.range(0)}, 1, 3);
  const Tensor deltas = RandomTensor({1000, 4 * state.range(0)}, 2);
  for (auto _ : state)
    CHECK_OK(SelectDetections(logits, deltas, rois, ImageSizes(), {}));
}

void ResizeVgaImage(benchmark::State& state) {
  constexpr int64_t kRowBytes = 1920;
  const std::vector<uint8_t> bytes(480 * kRowBytes, 7);
  const Tensor slot = Tensor::Empty({608, 800, 3});
  for (auto _ : state)
    CHECK_OK(ResizeInto({bytes.data(), 640, 480, kRowBytes},
                        {.width = 800, .height = 600}, slot));
}

BENCHMARK(RoiAlignForwardPass)->UseRealTime();
BENCHMARK(RoiAlignBackwardPass)->UseRealTime();
BENCHMARK(RoiPoolForwardPass)
    ->ArgNames({"nchw", "argmax"})
    ->ArgsProduct({{0, 1}, {0, 1}})
    ->UseRealTime();
BENCHMARK(RoiPoolBackwardPass)->ArgName("nchw")->Arg(0)->Arg(1)->UseRealTime();
BENCHMARK(NmsOf12000)->Arg(30)->Arg(70)->UseRealTime();
BENCHMARK(MatchPyramid)->Arg(20)->Arg(2000)->UseRealTime();
BENCHMARK(GridAndTargets)->UseRealTime();
BENCHMARK(TrainingProposals)->UseRealTime();
BENCHMARK(DetectionsOf1000Rois)->Arg(91)->Arg(1000)->UseRealTime();
BENCHMARK(ResizeVgaImage)->UseRealTime();

}  // namespace
}  // namespace frcnn

int main(int argc, char** argv) {
  benchmark::SetDefaultTimeUnit(benchmark::kMillisecond);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
