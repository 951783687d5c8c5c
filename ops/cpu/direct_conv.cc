#include "frcnn/ops/cpu/direct_conv.h"

#include <algorithm>
#include <array>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/cpu/copy_rows.h"
#include "frcnn/ops/cpu/live_frames.h"
#include "frcnn/ops/cpu/tasks.h"

namespace frcnn::cpu {
namespace {

// Block sizes, which keep a block's operands in the L2 cache.
constexpr int64_t kBlockDepth = 512;
constexpr int64_t kBlockRows = 96;
constexpr int64_t kGradientBlockRows = 128;
constexpr int64_t kGradientBlockSide = 512;

// With so few rows, each task packs the weights that it is about to use, and
// packed weights never travel to memory and back.
constexpr int64_t kFewRows = 384;

// Whether the source already is the matrix of windows.
bool IsPointwise(const Correlation& problem) {
  return problem.window.size() == 1 &&
         problem.source_placement == Placement() &&
         problem.grid == problem.source.extent;
}

// Copies floats [part.begin, part.end) of one row of each of `count` windows
// that lie side by side, the first with its corner at column `x` of source row
// `row`.
void GatherRuns(const Correlation& problem, const float* row, int64_t x,
                int64_t count, Range part, StridedRows<float> to) {
  const int64_t step =
      problem.source_placement.step.w * problem.source.channels;
  const int64_t length =
      row ? problem.source.extent.w * problem.source.channels : 0;
  int64_t begin = x * problem.source.channels + part.begin;
  while (count > 0) {
    const int64_t first = std::max<int64_t>(begin, 0);
    const int64_t last = std::min(begin + part.size(), length);
    // Windows inside the row go together; one over an edge goes alone.
    const bool inside = last - first == part.size();
    const int64_t windows =
        inside ? std::min(count, (length - last) / step + 1) : 1;
    if (!inside) std::fill_n(to.data, part.size(), 0);
    if (first < last)
      CopyRows({row + first, step}, windows, last - first, nullptr,
               {to.data + first - begin, to.stride});
    begin += windows * step;
    to.data += windows * to.stride;
    count -= windows;
  }
}

// Copies a block of the rows() x depth() matrix of windows.
void GatherWindows(const Correlation& problem, Range rows, Range columns,
                   float* block, int64_t stride) {
  const Volume& source = problem.source;
  if (IsPointwise(problem)) {
    return CopyRows(
        {problem.source_data + rows.begin * source.channels + columns.begin,
         source.channels},
        rows.size(), columns.size(), nullptr, {block, stride});
  }
  // One row of a window is one run in memory.
  const int64_t run = problem.window.w * source.channels;
  for (int64_t row = rows.begin; row < rows.end;) {
    const GridPoint point(problem.grid, row);
    const Extent corner = point.Placed(problem.source_placement);
    const int64_t count = std::min(rows.end - row, problem.grid.w - point.x);
    for (int64_t start = columns.begin / run * run; start < columns.end;
         start += run) {
      const int64_t t = corner.t + start / run / problem.window.h;
      const int64_t y = corner.h + start / run % problem.window.h;
      const bool inside =
          t >= 0 && t < source.extent.t && y >= 0 && y < source.extent.h;
      const Range part = {std::max<int64_t>(columns.begin - start, 0),
                          std::min(columns.end - start, run)};
      GatherRuns(problem,
                 inside
                     ? problem.source_data +
                           source.Position(point.n, t, y, 0) * source.channels
                     : nullptr,
                 corner.w, count, part,
                 {block + (row - rows.begin) * stride + start + part.begin -
                      columns.begin,
                  stride});
    }
    row += count;
  }
}

void FindResultPositions(const Correlation& problem, Range rows,
                         int64_t* positions) {
  GridPoint point(problem.grid, rows.begin);
  for (int64_t i = 0; i < rows.size(); ++i, point.Advance(problem.grid)) {
    const Extent at = point.Placed(problem.result_placement);
    positions[i] = problem.result.Position(point.n, at.t, at.h, at.w);
  }
}

// What to do after one part of a sum that is taken in several.
Epilogue PartOf(Epilogue whole, bool first, bool last, const float* result) {
  if (!first) {
    whole.bias = nullptr;
    whole.addend = result;
  }
  if (!last) {
    whole.relu = false;
    whole.gate = nullptr;
  }
  return whole;
}

}  // namespace

void DirectCorrelate(const Correlation& problem, const FilterMatrix& filter,
                     const Epilogue& epilogue, float* result) {
  const int64_t width = PanelWidth();
  const int64_t outputs = problem.result.channels;
  const int64_t depth = problem.depth();
  const bool few_rows = problem.rows() <= kFewRows;

  Tensor packed;
  if (!few_rows) {
    packed = Tensor::Empty({CeilDiv(outputs, width), depth, width});
    ParallelFor(packed.dim(0), [&](int64_t panel) {
      PackPanel(filter, 0, depth, panel * width,
                packed.data<float>() + panel * depth * width);
    });
  }

  // Threads take different rows where there are enough, and else columns.
  const int64_t threads = ThreadCount();
  const Partition depths = Partition::WithLimit(depth, kLine, kBlockDepth);
  Partition rows = Partition::WithLimit(problem.rows(), kTileRows,
                                        few_rows ? kFewRows : kBlockRows);
  const Partition columns(
      outputs, width, few_rows ? threads : CeilDiv(2 * threads, rows.parts()));
  rows = Partition(problem.rows(), kTileRows,
                   RoundUp(rows.parts(), CeilDiv(threads, columns.parts())));

  const int64_t stride = PaddedStride(depths.longest());
  const int64_t panel_floats = depths.longest() * width;
  const auto multiply = [&](Range r, Range c, Range live, float* scratch) {
    std::array<int64_t, kFewRows> positions;
    FindResultPositions(problem, r, positions.data());
    for (int64_t part = 0; part < depths.parts(); ++part) {
      const Range k = Overlap(depths[part], live);
      if (k.size() <= 0 && depth > 0) continue;
      LeftMatrix left = {scratch + panel_floats, stride};
      if (IsPointwise(problem)) {
        left = {problem.source_data + r.begin * depth + k.begin, depth};
      } else if (depth > 0) {
        GatherWindows(problem, r, k, scratch + panel_floats, stride);
      }
      const Epilogue after =
          PartOf(epilogue, k.begin == live.begin, k.end == live.end, result);
      for (int64_t column = c.begin; column < c.end; column += width) {
        RightMatrix right = {scratch, width, 0};
        if (few_rows) {
          PackPanel(filter, k.begin, k.size(), column, scratch);
        } else {
          right = {packed.data<float>() + column * depth + k.begin * width,
                   width, depth * width, /*prefetch=*/true};
        }
        Multiply({r.size(), std::min(width, c.end - column), k.size()}, left,
                 right, {result + column, outputs, positions.data()},
                 after.At(column, column));
      }
    }
  };
  ForEachTask(
      rows.parts() * columns.parts(), panel_floats + rows.longest() * stride,
      [&](int64_t task, float* scratch) {
        const Range r = rows[task / columns.parts()];
        const Range c = columns[task % columns.parts()];
        // Each run would pack the weights again.
        if (few_rows) return multiply(r, c, {0, depth}, scratch);
        ForEachLiveRun(
            problem, r, problem.grid.h * problem.grid.w, depth,
            [&](Range run, Range live) { multiply(run, c, live, scratch); });
      });
}

Tensor DirectWeightGradient(const Correlation& problem,
                            const float* result_gradient, const float* scale) {
  const int64_t channels = problem.result.channels;
  const int64_t depth = problem.depth();
  const Partition outputs =
      Partition::WithLimit(channels, kLine, kGradientBlockSide);
  const Partition columns =
      Partition::WithLimit(depth, PanelWidth(), kGradientBlockSide);
  const int64_t left_stride = PaddedStride(outputs.longest());
  const int64_t right_stride = PaddedStride(columns.longest());

  return SumWeightGradient(
      {channels, depth}, outputs, columns, problem.rows(),
      kGradientBlockRows * (left_stride + right_stride),
      [&](const GradientTask& task, float* scratch) {
        float* left = scratch;
        float* right = scratch + kGradientBlockRows * left_stride;
        float* sums = task.gradient + task.outputs.begin * depth;
        // Runs reach different columns, so none of them can start the sums.
        bool begun = problem.window.t > 1;
        for (int64_t o = 0; begun && o < task.outputs.size(); ++o)
          std::fill_n(sums + o * depth + task.columns.begin,
                      task.columns.size(), 0);
        const auto add = [&](Range run, Range live) {
          const Range c = Overlap(live, task.columns);
          if (c.size() <= 0) return;
          const Partition blocks =
              Partition::WithLimit(run.size(), 1, kGradientBlockRows);
          for (int64_t block = 0; block < blocks.parts(); ++block) {
            const Range rows = {run.begin + blocks[block].begin,
                                run.begin + blocks[block].end};
            // In place, the rows would be a power of two apart, and evict each
            // other.
            CopyRows(
                {result_gradient + rows.begin * channels + task.outputs.begin,
                 channels},
                rows.size(), task.outputs.size(),
                scale ? scale + task.outputs.begin : nullptr,
                {left, left_stride});
            GatherWindows(problem, rows, c, right, right_stride);
            Multiply({task.outputs.size(), c.size(), rows.size()},
                     {left, 1, left_stride},
                     {right, right_stride, PanelWidth()},
                     {sums + c.begin, depth},
                     {.addend = begun ? sums + c.begin : nullptr});
            begun = true;
          }
        };
        ForEachLiveRun(problem, task.items, problem.grid.h * problem.grid.w,
                       depth, add);
      });
}

}  // namespace frcnn::cpu
