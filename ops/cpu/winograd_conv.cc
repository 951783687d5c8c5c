#include "frcnn/ops/cpu/winograd_conv.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/cpu/tasks.h"
#include "frcnn/ops/cpu/winograd_tiles.h"
#include "frcnn/ops/cpu/winograd_transforms.h"

namespace frcnn::cpu {
namespace {

// Tiles that a thread transforms and multiplies at a time, on a large map.
constexpr int64_t kBlockTiles = 48;
// A map with more is large.
constexpr int64_t kFewTiles = 200;
// Of one tap of the piece of a filter that is transformed at a time.
constexpr int64_t kPieceFloats = 8192;

// Fills the live columns of a row of `source` for each of `tiles`.
void TransformLiveSource(const TiledCorrelation& problem, Range tiles,
                         const PointMatrices& source) {
  problem.ForEachRun(tiles, [&](Range run, Range live) {
    TransformSource(problem, run, live,
                    source.From(0, run.begin - tiles.begin, live.begin));
  });
}

// One point's product over `depths`, which lie in one strip of `source` and
// are the rows of `weights`. It starts `sums`, or adds to those of the depths
// before. `source` and `sums` have a row for each of `tiles`.
void MultiplyPoint(const TiledCorrelation& problem, int64_t point, Range tiles,
                   Range depths, int64_t outputs, const PointMatrices& source,
                   const RightMatrix& weights, const PointMatrices& sums,
                   std::initializer_list<Upcoming> upcoming) {
  problem.ForEachRun(tiles, [&](Range run, Range live) {
    const Range k = Overlap(depths, live);
    if (k.size() <= 0) return;
    const int64_t row = run.begin - tiles.begin;
    float* to = sums.At(point, row, 0);
    Multiply({run.size(), outputs, k.size()},
             {source.At(point, row, k.begin), source.row_stride()},
             weights.FromRow(k.begin - depths.begin), {to, sums.row_stride()},
             {.addend = k.begin == live.begin ? nullptr : to},
             std::exchange(upcoming, {}));
  });
}

// Each point's matrix is its panels, one below the other.
void TransformWholeFilter(const TiledCorrelation& problem,
                          const FilterMatrix& filter,
                          const PointMatrices& weights) {
  const int64_t width = PanelWidth();
  const int64_t depth = problem.point_depth();
  const Partition pieces =
      Partition::WithLimit(depth, kLine, kPieceFloats / 4 / width);
  const PointMatrices layout(9, pieces.longest(), width, width);
  ForEachTask(CeilDiv(problem.result.channels, width) * pieces.parts(),
              layout.floats(), [&](int64_t task, float* scratch) {
                const int64_t panel = task / pieces.parts();
                const Range rows = pieces[task % pieces.parts()];
                const PointMatrices taps = layout.In(scratch);
                PackTaps(problem, filter, rows, panel * width, taps);
                for (int y = 0; y < problem.points_across(); ++y) {
                  TransformTaps(problem, taps, rows.size(), y,
                                weights.From(y * problem.points_across(),
                                             panel * depth + rows.begin, 0));
                }
              });
}

// For large maps: the filter is transformed once, and threads take tiles.
void CorrelateByTiles(const TiledCorrelation& problem,
                      const FilterMatrix& filter, const Epilogue& epilogue,
                      float* result) {
  const int64_t width = PanelWidth();
  const int64_t depth = problem.point_depth();
  const int64_t outputs = problem.result.channels;
  const int64_t points = problem.points();

  const int64_t weight_rows = CeilDiv(outputs, width) * depth;
  const PointMatrices weights_layout(points, weight_rows, width, width);
  const Tensor memory = Tensor::Empty({weights_layout.floats()});
  const PointMatrices weights = weights_layout.In(memory.data<float>());
  TransformWholeFilter(problem, filter, weights);

  const Partition blocks(
      problem.tiles(), kTileRows,
      RoundUp(CeilDiv(problem.tiles(), kBlockTiles), ThreadCount()));
  const int64_t columns = std::max(depth, outputs);
  const PointMatrices layout(points + 1, blocks.longest(), columns, columns);
  ForEachTask(
      blocks.parts(), layout.floats(), [&](int64_t block, float* scratch) {
        const Range tiles = blocks[block];
        // A point's sums replace the source of the one before, which is in
        // cache.
        const PointMatrices sums = layout.In(scratch);
        const PointMatrices source = sums.From(1, 0, 0);
        TransformLiveSource(problem, tiles, source);
        for (int64_t point = 0; point < points; ++point) {
          const int64_t next = (point + 1) % points;
          MultiplyPoint(problem, point, tiles, {0, depth}, outputs, source,
                        {weights.At(point, 0, 0), width, depth * width}, sums,
                        {weights.Rows(next, weight_rows),
                         source.Rows(next, tiles.size())});
        }
        TransformResult(problem, tiles, {0, outputs}, sums, epilogue, result);
      });
}

// For small maps: the source is transformed once, and threads take panels of
// the filter. Its transform, up to nine times its size, is made a row of points
// at a time, and used before it leaves the L2 cache.
void CorrelateByPanels(const TiledCorrelation& problem,
                       const FilterMatrix& filter, const Epilogue& epilogue,
                       float* result) {
  const int64_t width = PanelWidth();
  const int64_t depth = problem.point_depth();
  const int64_t points = problem.points();
  const int64_t across = problem.points_across();
  const int64_t piece =
      Partition::WithLimit(depth, kLine, kPieceFloats / width).longest();

  const PointMatrices source_layout(points, problem.tiles(), depth, piece);
  const Tensor memory = Tensor::Empty({source_layout.floats()});
  const PointMatrices all_source = source_layout.In(memory.data<float>());
  ParallelForRanges(problem.tiles(), kTileRows,
                    [&](int64_t begin, int64_t end) {
                      TransformLiveSource(problem, {begin, end},
                                          all_source.From(0, begin, 0));
                    });

  const Partition panels =
      Partition::WithLimit(problem.result.channels, width, width);
  const Partition blocks(problem.tiles(), kTileRows,
                         ThreadCount() / panels.parts());
  const PointMatrices taps_layout(9, piece, width, width);
  const PointMatrices weights_layout(across, piece, width, width);
  const PointMatrices sums_layout(points, blocks.longest(), width, width);
  const auto run = [&](int64_t task, float* scratch) {
    const Range tiles = blocks[task / panels.parts()];
    const Range channels = panels[task % panels.parts()];
    const PointMatrices taps = taps_layout.In(scratch);
    const PointMatrices weights = weights_layout.In(scratch + taps.floats());
    const PointMatrices sums =
        sums_layout.In(scratch + taps.floats() + weights.floats());
    const PointMatrices source = all_source.From(0, tiles.begin, 0);
    for (int64_t k = 0; k < depth; k += piece) {
      const Range depths = {k, std::min(k + piece, depth)};
      PackTaps(problem, filter, depths, channels.begin, taps);
      for (int64_t point = 0; point < points; ++point) {
        if (point % across == 0)
          TransformTaps(problem, taps, depths.size(), point / across, weights);
        // The last nine points fetch a tap each of the next piece.
        const int64_t tap = point + 9 - points;
        const Upcoming next_tap =
            tap >= 0 && depths.end < depth
                ? WeightsOf(
                      filter,
                      Range{0, piece}.Plus(problem.FilterRow(depths.end, tap)),
                      channels)
                : Upcoming();
        const int64_t next = (point + 1) % points;
        MultiplyPoint(problem, point, tiles, depths, channels.size(), source,
                      {weights.At(point % across, 0, 0), width, 0}, sums,
                      {source.Rows(next, tiles.size(), k),
                       sums.Rows(next, tiles.size()), next_tap});
      }
    }
    TransformResult(problem, tiles, channels, sums, epilogue, result);
  };
  ForEachTask(
      panels.parts() * blocks.parts(),
      taps_layout.floats() + weights_layout.floats() + sums_layout.floats(),
      run);
}

}  // namespace

bool SuitsWinograd(const Correlation& problem) {
  return problem.window.t > 0 && problem.window.h == 3 &&
         problem.window.w == 3 && problem.source_placement.step == Extent() &&
         problem.result_placement == Placement() &&
         problem.source.channels % kLine == 0 &&
         problem.result.channels % kLine == 0;
}

bool GainsFromWinograd(const Correlation& problem) {
  return CutIntoTiles(problem).Cost() < 9 * RoundUp(problem.rows(), kTileRows);
}

void WinogradCorrelate(const Correlation& problem, const FilterMatrix& filter,
                       const Epilogue& epilogue, float* result) {
  const TiledCorrelation tiled = CutIntoTiles(problem);
  const bool small = tiled.tiles() < std::min(tiled.result.channels, kFewTiles);
  (small ? CorrelateByPanels : CorrelateByTiles)(tiled, filter, epilogue,
                                                 result);
}

double WinogradProducts(const Correlation& problem) {
  const TiledCorrelation tiled = CutIntoTiles(problem);
  double live_columns = 0;
  tiled.ForEachRun({0, tiled.tiles()}, [&](Range run, Range live) {
    live_columns += run.size() * live.size();
  });
  return live_columns * tiled.points() * tiled.result.channels;
}

}  // namespace frcnn::cpu
