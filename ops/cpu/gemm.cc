#include "frcnn/ops/cpu/gemm.h"

#include <algorithm>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/gemm.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

using cpu::Epilogue;
using cpu::kLine;
using cpu::kTileRows;
using cpu::LeftMatrix;
using cpu::OutputMatrix;
using cpu::ProductSize;
using cpu::RightMatrix;
using cpu::Upcoming;

// 24 sums in AVX-512's 32 registers, and 12 in AVX2's 16.
constexpr int kPanelVectors = kLanes == 8 ? 2 : 4;
constexpr int64_t kPanelWidth = kPanelVectors * kLanes;

// Values of k between two steps of a Fetcher.
constexpr int64_t kFetchInterval = 16;

// Fetches memory into the L2 cache, evenly over a number of steps.
class Fetcher {
 public:
  Fetcher(std::initializer_list<Upcoming> regions, int64_t steps)
      : next_region_(regions.begin()), last_region_(regions.end()) {
    int64_t lines = 0;
    for (const Upcoming& region : regions) {
      if (region.data) lines += region.rows * CeilDiv(region.length, kLine);
    }
    // Any faster, and the product would wait for it.
    lines_per_step_ = std::min(CeilDiv(lines, std::max<int64_t>(steps, 1)),
                               2 * kFetchInterval);
  }

  HWY_INLINE void Step() {
    for (int64_t lines = lines_per_step_; lines > 0; --lines) {
      while (offset_ >= rest_.length) {
        offset_ = 0;
        if (--rest_.rows > 0) {
          rest_.data += rest_.stride;
        } else if (next_region_ != last_region_) {
          rest_ = *next_region_++;
          if (!rest_.data || rest_.rows <= 0) rest_ = {};
        } else {
          lines_per_step_ = 0;
          return;
        }
      }
      __builtin_prefetch(rest_.data + offset_, /*rw=*/0, /*locality=*/2);
      offset_ += kLine;
    }
  }

 private:
  const Upcoming* next_region_;
  const Upcoming* last_region_;
  Upcoming rest_;
  int64_t offset_ = 0;
  int64_t lines_per_step_;
};

// One register tile. Rows past the matrix's end repeat its last row, which is
// then stored twice, so that no loop needs a tail.
struct Tile {
  const float* left;
  int64_t left_rows[kTileRows];
  int64_t left_step;
  const float* right;
  int64_t right_step;
  int64_t depth;
  int64_t output_rows[kTileRows];
};

template <int kVectors, typename Visit>
HWY_INLINE void ForEachSum(Visit visit) {
#pragma GCC unroll 6
  for (int r = 0; r < kTileRows; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) visit(r, v);
  }
}

// `lanes` counts only for a kPartial tile, which is narrower than one vector.
template <int kVectors, bool kPartial>
HWY_NOINLINE HWY_FLATTEN void MultiplyTile(const Tile& tile, float* output,
                                           const Epilogue& epilogue,
                                           size_t lanes, Fetcher& fetcher) {
  const auto offset = [&](int r, int v) {
    return tile.output_rows[r] + v * kLanes;
  };
  const auto load = [&](const float* from) {
    return kPartial ? hn::LoadN(kFloats, from, lanes)
                    : hn::LoadU(kFloats, from);
  };
  for (const float* soon :
       {static_cast<const float*>(output), epilogue.addend, epilogue.gate}) {
    if (soon == nullptr) continue;
    ForEachSum<kVectors>(
        [&](int r, int v) { __builtin_prefetch(soon + offset(r, v)); });
  }

  Vector sums[kTileRows][kVectors];
  ForEachSum<kVectors>([&](int r, int v) { sums[r][v] = hn::Zero(kFloats); });
  const float* left = tile.left;
  const float* right = tile.right;
  for (int64_t rest = tile.depth; rest > 0; rest -= kFetchInterval) {
    fetcher.Step();
#pragma GCC unroll 1
    for (int64_t k = std::min(rest, kFetchInterval); k > 0; --k) {
      ForEachSum<kVectors>([&](int r, int v) {
        sums[r][v] =
            hn::MulAdd(hn::Set(kFloats, left[tile.left_rows[r]]),
                       hn::LoadU(kFloats, right + v * kLanes), sums[r][v]);
      });
      left += tile.left_step;
      right += tile.right_step;
    }
  }

  if (epilogue.bias) {
    ForEachSum<kVectors>(
        [&](int r, int v) { sums[r][v] += load(epilogue.bias + v * kLanes); });
  }
  if (epilogue.addend) {
    ForEachSum<kVectors>([&](int r, int v) {
      sums[r][v] += load(epilogue.addend + offset(r, v));
    });
  }
  if (epilogue.relu) {
    ForEachSum<kVectors>([&](int r, int v) { sums[r][v] = Relu(sums[r][v]); });
  }
  if (epilogue.gate) {
    ForEachSum<kVectors>([&](int r, int v) {
      sums[r][v] = Gate(sums[r][v], load(epilogue.gate + offset(r, v)));
    });
  }
  ForEachSum<kVectors>([&](int r, int v) {
    if constexpr (kPartial) {
      hn::StoreN(sums[r][v], kFloats, output + offset(r, v), lanes);
    } else {
      hn::StoreU(sums[r][v], kFloats, output + offset(r, v));
    }
  });
}

void MultiplyImpl(const ProductSize& size, const LeftMatrix& left,
                  const RightMatrix& right, const OutputMatrix& output,
                  const Epilogue& epilogue,
                  std::initializer_list<Upcoming> upcoming) {
  constexpr decltype(&MultiplyTile<1, false>) kWholeTiles[] = {
      &MultiplyTile<1, false>, &MultiplyTile<2, false>,
      &MultiplyTile<std::min(3, kPanelVectors), false>,
      &MultiplyTile<kPanelVectors, false>};
  Tile tile = {.left_step = left.depth_stride,
               .right_step = right.depth_stride,
               .depth = size.depth};
  Fetcher fetcher(upcoming, CeilDiv(size.rows, kTileRows) *
                                CeilDiv(size.columns, kPanelWidth) *
                                CeilDiv(size.depth, kFetchInterval));
  const float* panel = right.data;
  for (int64_t column = 0; column < size.columns;
       column += kPanelWidth, panel += right.panel_stride) {
    const int64_t width = std::min(kPanelWidth, size.columns - column);
    const int64_t whole = width / kLanes * kLanes;
    const Epilogue panel_epilogue = epilogue.At(column, column);
    for (int64_t row = 0; row < size.rows; row += kTileRows) {
      tile.left = left.data + row * left.row_stride;
      for (int64_t r = 0; r < kTileRows; ++r) {
        const int64_t source = std::min(row + r, size.rows - 1);
        tile.left_rows[r] = (source - row) * left.row_stride;
        tile.output_rows[r] =
            output.row_stride *
            (output.row_indices ? output.row_indices[source] : source);
      }
      tile.right = panel;
      if (whole > 0)
        kWholeTiles[whole / kLanes - 1](tile, output.data + column,
                                        panel_epilogue, kLanes, fetcher);
      if (whole < width) {
        tile.right += whole;
        MultiplyTile<1, true>(tile, output.data + column + whole,
                              panel_epilogue.At(whole, whole), width - whole,
                              fetcher);
      }
    }
  }
}

int64_t PanelWidthImpl() { return kPanelWidth; }

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn::cpu {

HWY_EXPORT(MultiplyImpl);
HWY_EXPORT(PanelWidthImpl);

int64_t PanelWidth() { return HWY_DYNAMIC_DISPATCH(PanelWidthImpl)(); }

void Multiply(const ProductSize& size, const LeftMatrix& left,
              const RightMatrix& right, const OutputMatrix& output,
              const Epilogue& epilogue,
              std::initializer_list<Upcoming> upcoming) {
  HWY_DYNAMIC_DISPATCH(MultiplyImpl)(size, left, right, output, epilogue,
                                     upcoming);
}

}  // namespace frcnn::cpu
#endif  // HWY_ONCE
