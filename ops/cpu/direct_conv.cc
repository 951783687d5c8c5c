#include "frcnn/ops/cpu/direct_conv.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/cpu/copy_rows.h"
#include "frcnn/ops/cpu/live_frames.h"
#include "frcnn/ops/cpu/tasks.h"
#include "frcnn/ops/cpu/windows.h"

namespace frcnn::cpu {
namespace {

// Block sizes, which keep a block's operands in the L2 cache.
constexpr int64_t kBlockDepth = 512;
constexpr int64_t kBlockRows = 48;
constexpr int64_t kBlockWeights = 256 * kBlockDepth;
constexpr int64_t kGradientBlockRows = 256;
constexpr int64_t kGradientBlockSide = 256;

// A task packs the weights that it is about to use, so that packed weights
// never travel to memory and back. It takes enough rows to repay that.
constexpr int64_t kLeastTaskRows = 384;
constexpr int64_t kMostTaskRows = 1152;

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

// A rectangle of the result, which one thread computes.
struct DirectTask {
  // Some of its rows, and some of the depth.
  struct Block {
    Range rows;
    Range k;
  };

  // `weights` and `windows` are scratch memory for a block's.
  void Run(float* weights, float* windows) const {
    const Partition blocks =
        Partition::WithLimit(rows.size(), kTileRows, kBlockRows);
    const auto block_at = [&](int64_t i) {
      const int64_t part = i / blocks.parts();
      if (part == depths.parts()) return Block{};
      return Block{blocks[i % blocks.parts()].Plus(rows.begin), depths[part]};
    };
    for (int64_t part = 0, i = 0; part < depths.parts(); ++part) {
      const Range k = depths[part];
      for (int64_t c = 0; c < columns.size(); c += PanelWidth())
        PackPanel(filter, k.begin, k.size(), columns.begin + c,
                  weights + c * k.size());
      // Each block fetches a share of the weights that are packed next.
      Upcoming share =
          WeightsOf(filter, block_at(i + blocks.parts()).k, columns);
      share.rows = CeilDiv(share.rows, blocks.parts());
      for (int64_t block = 0; block < blocks.parts(); ++block, ++i) {
        ForEachLiveRun(problem, block_at(i).rows,
                       problem.grid.h * problem.grid.w, problem.depth(),
                       [&](Range run, Range live) {
                         MultiplyBlock({run, k}, live, weights, windows,
                                       block_at(i + 1), share);
                       });
        share.data += share.rows * share.stride;
      }
    }
  }

  void MultiplyBlock(const Block& block, Range live, const float* weights,
                     float* windows, const Block& next,
                     const Upcoming& next_weights) const {
    const Range k = Overlap(block.k, live);
    const int64_t depth = problem.depth();
    if (k.size() <= 0 && depth > 0) return;
    std::array<int64_t, kBlockRows> positions;
    FindResultPositions(problem, block.rows, positions.data());
    LeftMatrix left = {windows, PaddedStride(depths.longest())};
    if (IsPointwise(problem)) {
      left = {problem.source_data + block.rows.begin * depth + k.begin, depth};
    } else if (depth > 0) {
      GatherWindows(problem, block.rows, k, windows, left.row_stride);
    }
    const RightMatrix right = {weights, PanelWidth(),
                               block.k.size() * PanelWidth()};
    const Epilogue after =
        PartOf(epilogue, k.begin == live.begin, k.end == live.end, result);
    Multiply(
        {block.rows.size(), columns.size(), k.size()}, left,
        right.FromRow(k.begin - block.k.begin),
        {result + columns.begin, problem.result.channels, positions.data()},
        after.At(columns.begin, columns.begin),
        {SourceOf(problem, next.rows, next.k), RowsOf(result, next.rows),
         RowsOf(after.addend == result ? nullptr : after.addend, next.rows),
         RowsOf(after.gate, next.rows), next_weights});
  }

  // Of an array like the result, if they are one rectangle of it.
  Upcoming RowsOf(const float* array, Range some_rows) const {
    if (!array || problem.result_placement != Placement()) return {};
    const int64_t stride = problem.result.channels;
    return {array + some_rows.begin * stride + columns.begin, columns.size(),
            some_rows.size(), stride};
  }

  const Correlation& problem;
  const FilterMatrix& filter;
  const Epilogue& epilogue;
  float* result;
  const Partition& depths;
  Range rows;
  Range columns;
};

}  // namespace

void DirectCorrelate(const Correlation& problem, const FilterMatrix& filter,
                     const Epilogue& epilogue, float* result) {
  const int64_t width = PanelWidth();
  const int64_t threads = ThreadCount();
  const int64_t outputs = problem.result.channels;
  const Partition depths =
      Partition::WithLimit(problem.depth(), kLine, kBlockDepth);
  const int64_t widest =
      kBlockWeights / std::max(depths.longest(), kLine) / width * width;
  // Threads take different rows where there are enough, and else columns.
  const int64_t row_parts =
      std::max<int64_t>(problem.rows() / kLeastTaskRows, 1);
  const Partition columns(
      outputs, width,
      std::max(CeilDiv(outputs, widest), CeilDiv(threads, row_parts)));
  const Partition rows(problem.rows(), kTileRows,
                       RoundUp(CeilDiv(problem.rows(), kMostTaskRows),
                               threads / std::gcd(threads, columns.parts())));
  const int64_t weight_floats = depths.longest() * columns.longest();
  ForEachTask(rows.parts() * columns.parts(),
              weight_floats + kBlockRows * PaddedStride(depths.longest()),
              [&](int64_t task, float* scratch) {
                DirectTask{problem,
                           filter,
                           epilogue,
                           result,
                           depths,
                           rows[task / columns.parts()],
                           columns[task % columns.parts()]}
                    .Run(scratch, scratch + weight_floats);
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
            const Range rows = blocks[block].Plus(run.begin);
            const Range next = {
                rows.end, std::min(rows.end + rows.size(), task.items.end)};
            // In place, the rows would be a power of two apart, and evict each
            // other.
            CopyRows(
                {result_gradient + rows.begin * channels + task.outputs.begin,
                 channels},
                rows.size(), task.outputs.size(),
                scale ? scale + task.outputs.begin : nullptr,
                {left, left_stride});
            GatherWindows(problem, rows, c, right, right_stride);
            Multiply(
                {task.outputs.size(), c.size(), rows.size()},
                {left, 1, left_stride}, {right, right_stride, PanelWidth()},
                {sums + c.begin, depth},
                {.addend = begun ? sums + c.begin : nullptr},
                {{result_gradient + next.begin * channels + task.outputs.begin,
                  task.outputs.size(), next.size(), channels},
                 SourceOf(problem, next, c)});
            begun = true;
          }
        };
        ForEachLiveRun(problem, task.items, problem.grid.h * problem.grid.w,
                       depth, add);
      });
}

double DirectProducts(const Correlation& problem) {
  double live_columns = 0;
  ForEachLiveRun(problem, {0, problem.rows()}, problem.grid.h * problem.grid.w,
                 problem.depth(), [&](Range run, Range live) {
                   live_columns += run.size() * live.size();
                 });
  return live_columns * problem.result.channels;
}

}  // namespace frcnn::cpu
