#include <algorithm>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/cpu/tasks.h"
#include "frcnn/ops/cpu/winograd_conv.h"
#include "frcnn/ops/cpu/winograd_tiles.h"
#include "frcnn/ops/cpu/winograd_transforms.h"

namespace frcnn::cpu {
namespace {

// Tiles that a thread transforms and multiplies at a time.
constexpr int64_t kBlockTiles = 96;
// Of a task's block of weights. Larger ones repeat fewer transforms of tiles.
constexpr int64_t kBlockSide = 256;
// The weights whose sums, for all points, fit the L2 cache.
constexpr int64_t kOutputStrip = 48;
constexpr int64_t kColumnStrip = kMostPanelWidth;

// Sums left' * right over tiles, for each point.
struct Operands {
  PointMatrices left;
  PointMatrices right;
  PointMatrices sums;
};

// Sets the task's weights from the first `tiles` rows, or adds to them.
void MultiplyTiles(const TiledCorrelation& problem, const GradientTask& task,
                   const Operands& operands, int64_t tiles, const float* scale,
                   bool add) {
  const auto& [left, right, sums] = operands;
  for (int64_t c = 0; c < task.columns.size(); c += kColumnStrip) {
    const Range columns = Overlap(
        Range{c, c + kColumnStrip}.Plus(task.columns.begin), task.columns);
    for (int64_t o = 0; o < task.outputs.size(); o += kOutputStrip) {
      const Range outputs = Overlap(
          Range{o, o + kOutputStrip}.Plus(task.outputs.begin), task.outputs);
      for (int64_t point = 0; point < problem.points(); ++point) {
        Multiply(
            {outputs.size(), columns.size(), tiles},
            {left.At(point, 0, o), 1, left.row_stride()},
            {right.At(point, 0, c), right.row_stride(), PanelWidth()},
            {sums.At(point, 0, 0), sums.row_stride()}, {},
            {left.Rows(point + 1, tiles, o), right.Rows(point + 1, tiles, c)});
      }
      TransformFilterGradient(problem, outputs, columns, sums, scale, add,
                              task.gradient);
    }
  }
}

// Live tiles gather in the operands, until these are full.
void RunTask(const TiledCorrelation& problem, const GradientTask& task,
             const Operands& operands, const float* result_gradient,
             const float* scale) {
  const int64_t room =
      Partition::WithLimit(task.items.size(), 1, kBlockTiles).longest();
  int64_t gathered = 0;
  bool begun = false;
  const auto multiply = [&] {
    MultiplyTiles(problem, task, operands, gathered, scale, begun);
    gathered = 0;
    begun = true;
  };
  problem.ForEachRun(task.items, [&](Range run, Range live) {
    while (run.size() > 0 && Overlap(live, task.columns).size() > 0) {
      const Range tiles = {run.begin,
                           std::min(run.end, run.begin + room - gathered)};
      TransformResultGradient(problem, tiles, task.outputs, result_gradient,
                              operands.left.From(0, gathered, 0));
      TransformSource(problem, tiles, task.columns,
                      operands.right.From(0, gathered, 0));
      run.begin = tiles.end;
      gathered += tiles.size();
      if (gathered == room) multiply();
    }
  });
  if (gathered > 0 || !begun) multiply();
}

}  // namespace

Tensor WinogradWeightGradient(const Correlation& problem,
                              const float* result_gradient,
                              const float* scale) {
  const TiledCorrelation tiled = CutIntoTiles(problem);
  const int64_t channels = problem.result.channels;
  const Partition columns =
      Partition::WithLimit(tiled.point_depth(), kColumnStrip, kBlockSide);
  // Threads share the tiles where there are enough, and else the outputs.
  const int64_t tile_parts = std::max<int64_t>(tiled.tiles() / kBlockTiles, 1);
  const Partition outputs(
      channels, kLine,
      std::max(CeilDiv(channels, kBlockSide),
               CeilDiv(ThreadCount(), tile_parts * columns.parts())));

  const int64_t rows = std::min(tiled.tiles(), kBlockTiles);
  const PointMatrices left(tiled.points(), rows, outputs.longest(),
                           kOutputStrip);
  const PointMatrices right(tiled.points(), rows, columns.longest(),
                            kColumnStrip);
  const PointMatrices sums(tiled.points(), kOutputStrip, kColumnStrip,
                           kColumnStrip);
  return SumWeightGradient(
      {channels, problem.depth()}, outputs, columns, tiled.tiles(),
      left.floats() + right.floats() + sums.floats(),
      [&](const GradientTask& task, float* scratch) {
        RunTask(tiled, task,
                {left.In(scratch), right.In(scratch + left.floats()),
                 sums.In(scratch + left.floats() + right.floats())},
                result_gradient, scale);
      });
}

}  // namespace frcnn::cpu
