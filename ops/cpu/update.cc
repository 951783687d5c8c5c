#include "frcnn/ops/cpu/update.h"

#include "frcnn/base/parallel.h"
#include "frcnn/ops/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/cpu/update.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

float Squares(const float* values, int64_t count, float weight) {
  Vector sum = hn::Zero(kFloats);
  ForEachVector(0, count, [&](auto at) {
    const Vector x = All(weight) * at.Load(values);
    sum = hn::MulAdd(x, x, sum);
  });
  return hn::ReduceSum(kFloats, sum);
}

void SgdRange(SgdFormula f, float scale, UpdatedArrays x, int64_t begin,
              int64_t end) {
  ForEachVector(begin, end, [&](auto at) {
    const Vector w = at.Load(x.weight);
    const Vector push = hn::MulAdd(All(f.rule.weight_decay), w,
                                   All(scale) * at.Load(x.gradient));
    const Vector v =
        hn::MulAdd(All(f.rule.momentum), at.Load(x.means[0]), push);
    at.Store(v, x.means[0]);
    at.Store(hn::NegMulAdd(All(f.rate), v, w), x.weight);
  });
}

void AdamWRange(AdamWFormula f, float scale, UpdatedArrays x, int64_t begin,
                int64_t end) {
  const AdamWRule rule = f.rule;
  ForEachVector(begin, end, [&](auto at) {
    const Vector g = All(scale) * at.Load(x.gradient);
    const Vector m = hn::MulAdd(All(rule.beta1), at.Load(x.means[0]),
                                All(1 - rule.beta1) * g);
    const Vector v = hn::MulAdd(All(rule.beta2), at.Load(x.means[1]),
                                All(1 - rule.beta2) * g * g);
    at.Store(m, x.means[0]);
    at.Store(v, x.means[1]);
    const Vector direction =
        m / (hn::Sqrt(All(f.square_scale) * v) + All(rule.epsilon));
    at.Store(hn::NegMulAdd(All(f.step), direction,
                           All(f.shrink) * at.Load(x.weight)),
             x.weight);
  });
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn::cpu {

HWY_EXPORT(Squares);
HWY_EXPORT(SgdRange);
HWY_EXPORT(AdamWRange);

constexpr int64_t kFloatsPerTask = 1 << 15;

float SumOfSquares(const float* values, int64_t count, float weight) {
  return HWY_DYNAMIC_DISPATCH(Squares)(values, count, weight);
}

void Update(const SgdFormula& formula, float scale, const UpdatedArrays& x) {
  ParallelForRanges(x.size, kFloatsPerTask, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(SgdRange)(formula, scale, x, begin, end);
  });
}

void Update(const AdamWFormula& formula, float scale, const UpdatedArrays& x) {
  ParallelForRanges(x.size, kFloatsPerTask, [&](int64_t begin, int64_t end) {
    HWY_DYNAMIC_DISPATCH(AdamWRange)(formula, scale, x, begin, end);
  });
}

}  // namespace frcnn::cpu
#endif  // HWY_ONCE
