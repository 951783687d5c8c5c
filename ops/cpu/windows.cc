#include "frcnn/ops/cpu/windows.h"

#include <algorithm>
#include <cstdlib>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/cpu/add_rows.h"
#include "frcnn/ops/cpu/copy_rows.h"
#include "frcnn/ops/cpu/live_frames.h"

namespace frcnn::cpu {
namespace {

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

}  // namespace

bool IsPointwise(const Correlation& problem) {
  return problem.window.size() == 1 &&
         problem.source_placement == Placement() &&
         problem.grid == problem.source.extent;
}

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

Upcoming SourceOf(const Correlation& problem, Range rows, Range columns) {
  if (!IsPointwise(problem) || rows.size() <= 0) return {};
  const int64_t stride = problem.source.channels;
  return {problem.source_data + rows.begin * stride + columns.begin,
          columns.size(), rows.size(), stride};
}

void SumWindows(const Correlation& problem, const float* windows,
                const Epilogue& epilogue, float* sums) {
  const Volume& source = problem.source;
  const Extent& window = problem.window;
  const auto& [step, origin] = problem.source_placement;
  const int64_t length = source.extent.w * source.channels;
  const int64_t run = window.w * source.channels;
  if (length == 0) return;
  const auto sum_row = [&](int64_t row) {
    float* to = sums + row * length;
    if (!epilogue.addend) std::fill_n(to, length, 0);
    const GridPoint at(source.extent, row * source.extent.w);
    for (int64_t tap = 0; tap < window.t * window.h; ++tap) {
      const auto [t, t_rest] =
          std::div(at.t - origin.t - tap / window.h, step.t);
      const auto [y, y_rest] =
          std::div(at.y - origin.h - tap % window.h, step.h);
      if (t_rest != 0 || y_rest != 0 || t < 0 || t >= problem.grid.t || y < 0 ||
          y >= problem.grid.h)
        continue;
      const float* from =
          windows + problem.result.Position(at.n, t, y, 0) * problem.depth() +
          tap * run;
      for (int64_t x = 0; x < problem.grid.w; ++x, from += problem.depth()) {
        const int64_t start = (x * step.w + origin.w) * source.channels;
        const Range inside = Overlap({start, start + run}, {0, length});
        AddRows(from + inside.begin - start, 1, inside.size(),
                to + inside.begin);
      }
    }
    for (int64_t i = 0; epilogue.gate && i < length; ++i)
      to[i] = epilogue.gate[row * length + i] > 0 ? to[i] : 0;
  };
  ParallelForRanges(source.positions() / source.extent.w, 16,
                    [&](int64_t begin, int64_t end) {
                      for (int64_t row = begin; row < end; ++row) sum_row(row);
                    });
}

}  // namespace frcnn::cpu
