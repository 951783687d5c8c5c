#include "frcnn/ops/cpu/winograd_conv.h"

#include <algorithm>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/cpu/live_frames.h"
#include "frcnn/ops/cpu/tasks.h"
#include "frcnn/ops/cpu/winograd_transforms.h"

namespace frcnn::cpu {
namespace {

// Tiles that a thread transforms and multiplies at a time.
constexpr int64_t kBlockTiles = 48;
constexpr int64_t kGradientBlockTiles = 96;

int64_t TileCount(const Correlation& problem) {
  return problem.source.count * TileGrid(problem).size();
}

int64_t ProductDepth(const Correlation& problem) {
  return problem.window.t * problem.source.channels;
}

template <typename Visit>
void ForEachRunOfTiles(const Correlation& problem, Range tiles, Visit visit) {
  const Extent grid = TileGrid(problem);
  ForEachLiveRun(problem, tiles, grid.h * grid.w, ProductDepth(problem), visit);
}

// Fills the live columns of a row of `source` for each of `tiles`.
void TransformLiveSource(const Correlation& problem, Range tiles,
                         const PointMatrices& source) {
  ForEachRunOfTiles(problem, tiles, [&](Range run, Range live) {
    TransformSource(
        problem, run, live,
        source.At(source.data + (run.begin - tiles.begin) * source.row_stride +
                  live.begin));
  });
}

// `source` and `sums` have a row for each of `tiles`.
void MultiplyPoints(const Correlation& problem, Range tiles, int64_t outputs,
                    const PointMatrices& source, const PointMatrices& weights,
                    int64_t panel_stride, const PointMatrices& sums) {
  for (int64_t point = 0; point < kPoints; ++point) {
    ForEachRunOfTiles(problem, tiles, [&](Range run, Range live) {
      const int64_t row = run.begin - tiles.begin;
      Multiply({run.size(), outputs, live.size()},
               {source[point] + row * source.row_stride + live.begin,
                source.row_stride},
               {weights[point] + live.begin * weights.row_stride,
                weights.row_stride, panel_stride, /*prefetch=*/true},
               {sums[point] + row * sums.row_stride, sums.row_stride});
    });
  }
}

// For large maps: the filter is transformed once, and threads take tiles.
void CorrelateByTiles(const Correlation& problem, const FilterMatrix& filter,
                      const Epilogue& epilogue, float* result) {
  const int64_t width = PanelWidth();
  const int64_t depth = ProductDepth(problem);
  const int64_t outputs = problem.result.channels;
  const int64_t panels = CeilDiv(outputs, width);

  PointMatrices weights(panels * depth, width);
  const Tensor memory = Tensor::Empty({weights.floats()});
  weights.data = memory.data<float>();
  ParallelFor(panels, [&](int64_t panel) {
    TransformFilter(problem, filter, panel * width,
                    weights.At(weights.data + panel * depth * width));
  });

  const int64_t count = TileCount(problem);
  const Partition blocks(count, kTileRows,
                         RoundUp(CeilDiv(count, kBlockTiles), ThreadCount()));
  const PointMatrices source_layout(blocks.longest(), PaddedStride(depth));
  const PointMatrices sums_layout(blocks.longest(), PaddedStride(outputs));
  ForEachTask(
      blocks.parts(), source_layout.floats() + sums_layout.floats(),
      [&](int64_t block, float* scratch) {
        const Range tiles = blocks[block];
        const PointMatrices source = source_layout.At(scratch);
        const PointMatrices sums = sums_layout.At(scratch + source.floats());
        TransformLiveSource(problem, tiles, source);
        MultiplyPoints(problem, tiles, outputs, source, weights, depth * width,
                       sums);
        TransformResult(problem, tiles, {0, outputs}, sums, epilogue, result);
      });
}

// For small maps: the source is transformed once, and threads take panels of
// the filter, whose transform, four times its size, then stays in cache.
void CorrelateByPanels(const Correlation& problem, const FilterMatrix& filter,
                       const Epilogue& epilogue, float* result) {
  const int64_t width = PanelWidth();
  const int64_t depth = ProductDepth(problem);
  const int64_t outputs = problem.result.channels;
  const int64_t panels = CeilDiv(outputs, width);
  const int64_t count = TileCount(problem);

  PointMatrices source(count, PaddedStride(depth));
  const Tensor memory = Tensor::Empty({source.floats()});
  source.data = memory.data<float>();
  ParallelForRanges(count, kTileRows, [&](int64_t begin, int64_t end) {
    TransformLiveSource(problem, {begin, end},
                        source.At(source.data + begin * source.row_stride));
  });

  const Partition blocks(count, kTileRows, ThreadCount() / panels);
  const PointMatrices weights_layout(depth, width);
  const PointMatrices sums_layout(blocks.longest(), width);
  ForEachTask(
      panels * blocks.parts(), weights_layout.floats() + sums_layout.floats(),
      [&](int64_t task, float* scratch) {
        const Range tiles = blocks[task / panels];
        const Range channels = {task % panels * width,
                                std::min(outputs, (task % panels + 1) * width)};
        const PointMatrices weights = weights_layout.At(scratch);
        const PointMatrices sums = sums_layout.At(scratch + weights.floats());
        TransformFilter(problem, filter, channels.begin, weights);
        MultiplyPoints(problem, tiles, channels.size(),
                       source.At(source.data + tiles.begin * source.row_stride),
                       weights, weights.point_stride, sums);
        TransformResult(problem, tiles, channels, sums, epilogue, result);
      });
}

}  // namespace

bool SuitsWinograd(const Correlation& problem) {
  return problem.window.t > 0 && problem.window.h == 3 &&
         problem.window.w == 3 && problem.source_placement.step == Extent() &&
         problem.result_placement == Placement() &&
         problem.source.channels % kLine == 0 &&
         problem.result.channels % kLine == 0;
}

void WinogradCorrelate(const Correlation& problem, const FilterMatrix& filter,
                       const Epilogue& epilogue, float* result) {
  // Threads share whichever operand is smaller once transformed.
  const bool few_tiles = TileCount(problem) < problem.result.channels;
  (few_tiles ? CorrelateByPanels : CorrelateByTiles)(problem, filter, epilogue,
                                                     result);
}

Tensor WinogradWeightGradient(const Correlation& problem,
                              const float* result_gradient,
                              const float* scale) {
  const int64_t count = TileCount(problem);
  // Larger blocks repeat fewer transforms of tiles, but their sums outgrow the
  // cache.
  const int64_t side = count > 2 * kGradientBlockTiles ? 256 : 128;
  const Partition outputs =
      Partition::WithLimit(problem.result.channels, kLine, side);
  const Partition columns =
      Partition::WithLimit(ProductDepth(problem), kLine, side);
  const int64_t block_tiles = std::min(count, kGradientBlockTiles);
  const PointMatrices left_layout(block_tiles, PaddedStride(outputs.longest()));
  const PointMatrices right_layout(block_tiles,
                                   PaddedStride(columns.longest()));
  const PointMatrices sums_layout(outputs.longest(),
                                  PaddedStride(columns.longest()));

  return SumWeightGradient(
      {problem.result.channels, problem.depth()}, outputs, columns, count,
      left_layout.floats() + right_layout.floats() + sums_layout.floats(),
      [&](const GradientTask& task, float* scratch) {
        const PointMatrices left = left_layout.At(scratch);
        const PointMatrices right = right_layout.At(left.data + left.floats());
        const PointMatrices sums = sums_layout.At(right.data + right.floats());
        // Live tiles gather in `left` and `right`, until these are full.
        const int64_t room =
            Partition::WithLimit(task.items.size(), 1, block_tiles).longest();
        int64_t gathered = 0;
        bool begun = false;
        const auto multiply = [&] {
          for (int64_t point = 0; point < kPoints; ++point) {
            Multiply({task.outputs.size(), task.columns.size(), gathered},
                     {left[point], 1, left.row_stride},
                     {right[point], right.row_stride, PanelWidth()},
                     {sums[point], sums.row_stride},
                     {.addend = begun ? sums[point] : nullptr});
          }
          gathered = 0;
          begun = true;
        };
        ForEachRunOfTiles(problem, task.items, [&](Range run, Range live) {
          while (run.size() > 0 && Overlap(live, task.columns).size() > 0) {
            const Range tiles = {
                run.begin, std::min(run.end, run.begin + room - gathered)};
            TransformResultGradient(
                problem, tiles, task.outputs, result_gradient,
                left.At(left.data + gathered * left.row_stride));
            TransformSource(problem, tiles, task.columns,
                            right.At(right.data + gathered * right.row_stride));
            run.begin = tiles.end;
            gathered += tiles.size();
            if (gathered == room) multiply();
          }
        });
        if (gathered > 0 || !begun) multiply();
        TransformFilterGradient(problem, task.outputs, task.columns, sums,
                                scale, task.gradient);
      });
}

}  // namespace frcnn::cpu
