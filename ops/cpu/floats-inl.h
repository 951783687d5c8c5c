// What the dense kernels share. Highway includes this once for each target.

#if defined(FRCNN_OPS_CPU_FLOATS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRCNN_OPS_CPU_FLOATS_INL_H_
#undef FRCNN_OPS_CPU_FLOATS_INL_H_
#else
#define FRCNN_OPS_CPU_FLOATS_INL_H_
#endif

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

// Replaces each two vectors that are kApart apart with `lower` and `upper` of
// them.
template <int kApart, typename Lower, typename Upper>
HWY_INLINE void ShufflePairs(Vector (&square)[kLanes], Lower lower,
                             Upper upper) {
#pragma GCC unroll 16
  for (int64_t i = 0; i + kApart < kLanes; ++i) {
    if (i & kApart) continue;
    const Vector a = square[i];
    const Vector b = square[i + kApart];
    square[i] = lower(a, b);
    square[i + kApart] = upper(a, b);
  }
}

// First inside the blocks of four lanes, where shuffles are cheapest, and then
// the blocks themselves.
HWY_INLINE void Transpose(Vector (&square)[kLanes]) {
  const auto lower = [](Vector a, Vector b) {
    return hn::InterleaveLower(kFloats, a, b);
  };
  const auto upper = [](Vector a, Vector b) {
    return hn::InterleaveUpper(kFloats, a, b);
  };
  ShufflePairs<2>(square, lower, upper);
  ShufflePairs<1>(square, lower, upper);
  ShufflePairs<4>(
      square,
      [](Vector a, Vector b) {
        return hn::InterleaveEvenBlocks(kFloats, a, b);
      },
      [](Vector a, Vector b) {
        return hn::InterleaveOddBlocks(kFloats, a, b);
      });
  ShufflePairs<8>(
      square,
      [](Vector a, Vector b) { return hn::ConcatLowerLower(kFloats, b, a); },
      [](Vector a, Vector b) { return hn::ConcatUpperUpper(kFloats, b, a); });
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
