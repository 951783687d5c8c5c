// What the dense kernels share. Highway includes this once for each target.

#if defined(FRCNN_OPS_CPU_FLOATS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRCNN_OPS_CPU_FLOATS_INL_H_
#undef FRCNN_OPS_CPU_FLOATS_INL_H_
#else
#define FRCNN_OPS_CPU_FLOATS_INL_H_
#endif

#include <bit>
#include <cstdint>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);

HWY_INLINE Vector All(float value) { return hn::Set(kFloats, value); }

// Keeps NaN, as Max need not, so that a diverging run is noticed.
HWY_INLINE Vector Relu(Vector x) {
  return hn::IfThenZeroElse(x < hn::Zero(kFloats), x);
}

// The gradient behind a ReLU that gave `output`.
HWY_INLINE Vector Gate(Vector gradient, Vector output) {
  return hn::IfThenElseZero(output > hn::Zero(kFloats), gradient);
}

// log2(kLanes) perfect shuffles transpose a square of vectors.
HWY_INLINE void Transpose(Vector (&square)[kLanes]) {
  constexpr int kRounds = std::countr_zero(uint64_t{kLanes});
#pragma GCC unroll 4
  for (int round = 0; round < kRounds; ++round) {
    Vector shuffled[kLanes];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      shuffled[2 * i] =
          hn::InterleaveWholeLower(kFloats, square[i], square[i + kLanes / 2]);
      shuffled[2 * i + 1] =
          hn::InterleaveWholeUpper(kFloats, square[i], square[i + kLanes / 2]);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kLanes; ++i) square[i] = shuffled[i];
  }
}

// Loads and stores the floats from `offset` on: a vector's worth, or the rest.
template <bool kPartial>
struct Cursor {
  HWY_INLINE Vector Load(const float* array) const {
    return kPartial ? hn::LoadN(kFloats, array + offset, lanes)
                    : hn::LoadU(kFloats, array + offset);
  }
  HWY_INLINE void Store(Vector value, float* array) const {
    if constexpr (kPartial) {
      hn::StoreN(value, kFloats, array + offset, lanes);
    } else {
      hn::StoreU(value, kFloats, array + offset);
    }
  }

  int64_t offset;
  int64_t lanes;
};

// Calls `visit` with cursors that cover [begin, end).
template <typename Visit>
HWY_INLINE void ForEachVector(int64_t begin, int64_t end, Visit visit) {
  for (; begin + kLanes <= end; begin += kLanes)
    visit(Cursor<false>{begin, kLanes});
  if (begin < end) visit(Cursor<true>{begin, end - begin});
}

}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FRCNN_OPS_CPU_FLOATS_INL_H_
