#include "frcnn/ops/cpu/copy_rows.h"

#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/copy_rows.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

HWY_FLATTEN void CopyRowsImpl(cpu::StridedRows<const float> from, int64_t count,
                              int64_t length, const float* scale,
                              cpu::StridedRows<float> to) {
  // Rows that are far apart defeat the hardware's prefetcher.
  const int64_t ahead = 4 * from.stride;
  for (int64_t i = 0; i < count;
       ++i, from.data += from.stride, to.data += to.stride) {
    ForEachVector(0, length, [&](auto at) {
      __builtin_prefetch(from.data + ahead + at.offset);
      const Vector value = at.Load(from.data);
      at.Store(scale ? value * at.Load(scale) : value, to.data);
    });
  }
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn::cpu {

HWY_EXPORT(CopyRowsImpl);

void CopyRows(StridedRows<const float> from, int64_t count, int64_t length,
              const float* scale, StridedRows<float> to) {
  HWY_DYNAMIC_DISPATCH(CopyRowsImpl)(from, count, length, scale, to);
}

}  // namespace frcnn::cpu
#endif  // HWY_ONCE
