// geometry/tube.h's Iou, a vector at a time and equal to it bit for bit.

// Highway includes this once for each target.
#if defined(FRCNN_OPS_CPU_IOU_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef FRCNN_OPS_CPU_IOU_INL_H_
#undef FRCNN_OPS_CPU_IOU_INL_H_
#else
#define FRCNN_OPS_CPU_IOU_INL_H_
#endif

#include <cstdint>

#include "frcnn/geometry/tube.h"
#include "frcnn/ops/cpu/box_columns.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using BoxTag = hn::CappedTag<float, BoxColumns::kWidth>;

HWY_INLINE hn::Vec<BoxTag> FrameIous(const BoxColumns::Strip& strip, int place,
                                     const Box& box) {
  const BoxTag d;
  const auto width =
      hn::Sub(hn::Min(hn::Load(d, strip.x2 + place), hn::Set(d, box.x2)),
              hn::Max(hn::Load(d, strip.x1 + place), hn::Set(d, box.x1)));
  const auto height =
      hn::Sub(hn::Min(hn::Load(d, strip.y2 + place), hn::Set(d, box.y2)),
              hn::Max(hn::Load(d, strip.y1 + place), hn::Set(d, box.y1)));
  const auto shared =
      hn::Mul(hn::Max(width, hn::Zero(d)), hn::Max(height, hn::Zero(d)));
  const auto both =
      hn::Add(hn::Load(d, strip.area + place), hn::Set(d, box.area()));
  const auto iou = hn::Div(shared, hn::Sub(both, shared));
  return hn::IfThenElseZero(hn::Gt(iou, hn::Zero(d)), iou);
}

// Calls `visit(i, ious)` with the IoUs of `tube` and the columns from i on, a
// vector at a time, until it returns true. Returns whether it did.
template <typename Visit>
HWY_INLINE bool VisitIous(const BoxColumns& columns, Tube tube,
                          const Visit& visit) {
  const BoxTag d;
  const Box first = tube[0];
  const uint64_t size = columns.size();
  for (uint64_t i = 0; i < size; i += hn::Lanes(d)) {
    const BoxColumns::Strip* strips = columns.StripsOf(i);
    const int place = i % BoxColumns::kWidth;
    auto ious = FrameIous(strips[0], place, first);
    if (HWY_UNLIKELY(tube.frames > 1)) {
      for (int t = 1; t < tube.frames; ++t)
        ious = hn::Add(ious, FrameIous(strips[t], place, tube[t]));
      ious = hn::Div(ious, hn::Set(d, tube.frames));
    }
    if (visit(i, ious)) return true;
  }
  return false;
}

}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // FRCNN_OPS_CPU_IOU_INL_H_
