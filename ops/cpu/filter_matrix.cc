#include "frcnn/ops/cpu/filter_matrix.h"

#include <algorithm>

#include "frcnn/ops/cpu/gemm.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/filter_matrix.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

using cpu::FilterMatrix;

HWY_FLATTEN void PackForward(const FilterMatrix& filter, int64_t first_row,
                             int64_t rows, int64_t first_column, int64_t width,
                             float* panel) {
  const int64_t depth = filter.taps * filter.inputs;
  for (int64_t column = 0; column < width; column += kLanes) {
    // Missing outputs read the last one, and are scaled by zero.
    const int64_t output = std::min(first_column + column, filter.outputs - 1);
    const int64_t present =
        std::clamp<int64_t>(filter.outputs - first_column - column, 0, kLanes);
    const Vector scale =
        filter.scale ? hn::LoadN(kFloats, filter.scale + output, present)
                     : hn::IfThenElseZero(hn::FirstN(kFloats, present),
                                          hn::Set(kFloats, 1));
    ForEachVector(0, rows, [&](auto at) {
      Vector square[kLanes];
#pragma GCC unroll 16
      for (int64_t i = 0; i < kLanes; ++i) {
        square[i] = at.Load(filter.weight +
                            std::min(output + i, filter.outputs - 1) * depth +
                            first_row);
      }
      Transpose(square);
#pragma GCC unroll 16
      for (int64_t i = 0; i < kLanes; ++i) {
        if (i < at.lanes)
          hn::StoreU(square[i] * scale, kFloats,
                     panel + (at.offset + i) * width + column);
      }
    });
  }
}

void PackBackward(const FilterMatrix& filter, int64_t first_row, int64_t rows,
                  int64_t first_column, int64_t width, float* panel) {
  const int64_t present = std::min(width, filter.inputs - first_column);
  int64_t tap = first_row / filter.outputs;
  int64_t output = first_row % filter.outputs;
  for (int64_t row = 0; row < rows; ++row, panel += width) {
    const float* from =
        filter.weight +
        (output * filter.taps + filter.backward_taps[tap]) * filter.inputs +
        first_column;
    const Vector scale =
        hn::Set(kFloats, filter.scale ? filter.scale[output] : 1);
    ForEachVector(0, present,
                  [&](auto at) { at.Store(at.Load(from) * scale, panel); });
    std::fill(panel + present, panel + width, 0);
    if (++output == filter.outputs) {
      output = 0;
      ++tap;
    }
  }
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn::cpu {

HWY_EXPORT(PackForward);
HWY_EXPORT(PackBackward);

void PackPanel(const FilterMatrix& filter, int64_t first_row, int64_t rows,
               int64_t first_column, float* panel) {
  const auto pack = filter.backward ? HWY_DYNAMIC_POINTER(PackBackward)
                                    : HWY_DYNAMIC_POINTER(PackForward);
  pack(filter, first_row, rows, first_column, PanelWidth(), panel);
}

Upcoming WeightsOf(const FilterMatrix& filter, Range rows, Range columns) {
  if (rows.size() <= 0) return {};
  const int64_t stride = filter.taps * filter.inputs;
  if (!filter.backward) {
    return {filter.weight + columns.begin * stride + rows.begin, rows.size(),
            columns.size(), stride};
  }
  const int64_t output = rows.begin % filter.outputs;
  const int64_t tap = filter.backward_taps[rows.begin / filter.outputs];
  return {filter.weight + output * stride + tap * filter.inputs + columns.begin,
          columns.size(), std::min(rows.size(), filter.outputs - output),
          stride};
}

}  // namespace frcnn::cpu
#endif  // HWY_ONCE
