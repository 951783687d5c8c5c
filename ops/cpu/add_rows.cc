#include "frcnn/ops/cpu/add_rows.h"

#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/add_rows.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

void AddRowsImpl(const float* rows, int64_t count, int64_t length, float* sum) {
  for (int64_t i = 0; i < count; ++i, rows += length) {
    ForEachVector(0, length, [&](auto at) {
      at.Store(at.Load(sum) + at.Load(rows), sum);
    });
  }
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn::cpu {

HWY_EXPORT(AddRowsImpl);

void AddRows(const float* rows, int64_t count, int64_t length, float* sum) {
  HWY_DYNAMIC_DISPATCH(AddRowsImpl)(rows, count, length, sum);
}

}  // namespace frcnn::cpu
#endif  // HWY_ONCE
