// A clip is short, so many of a window's frames are padding: 2 in 9, for three
// frames. This finds the others, for the products to skip those.

#ifndef FRCNN_OPS_CPU_LIVE_FRAMES_H_
#define FRCNN_OPS_CPU_LIVE_FRAMES_H_

#include <algorithm>
#include <cstdint>

#include "frcnn/ops/cpu/correlation.h"
#include "frcnn/ops/cpu/tasks.h"

namespace frcnn::cpu {

// `items` are points or tiles of the grid, `per_frame` to each frame, and a
// window is `depth` columns, frame by frame. Calls visit(items, columns) for
// each run of items whose windows have the same columns inside the clip.
template <typename Visit>
void ForEachLiveRun(const Correlation& problem, Range items, int64_t per_frame,
                    int64_t depth, Visit visit) {
  const int64_t taps = problem.window.t;
  if (taps <= 1) return visit(items, Range{0, depth});
  const auto live = [&](int64_t item) {
    const Placement& at = problem.source_placement;
    const int64_t first =
        item / per_frame % problem.grid.t * at.step.t + at.origin.t;
    const int64_t begin = std::max<int64_t>(-first, 0);
    const int64_t end = std::min(problem.source.extent.t - first, taps);
    return begin < end ? Range{begin * depth / taps, end * depth / taps}
                       : Range{0, depth};
  };
  for (int64_t begin = items.begin, end = begin; begin < items.end;
       begin = end) {
    const Range columns = live(begin);
    while (end < items.end && live(end).begin == columns.begin &&
           live(end).end == columns.end)
      end = std::min((end / per_frame + 1) * per_frame, items.end);
    visit(Range{begin, end}, columns);
  }
}

// Its size is not positive if they share nothing.
inline Range Overlap(Range a, Range b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_LIVE_FRAMES_H_
