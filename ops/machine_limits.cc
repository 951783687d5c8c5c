#include "frcnn/ops/machine_limits.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frcnn/base/parallel.h"
#include "frcnn/ops/simd.h"
#include "frcnn/tensor/tensor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/machine_limits.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
// After foreach_target.h.
#include "frcnn/ops/cpu/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace frcnn::HWY_NAMESPACE {
namespace {

// Returns how many flops it did. `value` keeps the compiler from skipping any.
double MultiplyAndAdd(float& value) {
  // Enough sums to hide the instruction's latency, and few enough for AVX2.
  constexpr int kSums = 12;
  constexpr int64_t kRounds = 1 << 21;
  const Vector factor = All(value);
  Vector sums[kSums];
#pragma GCC unroll 12
  for (int i = 0; i < kSums; ++i) sums[i] = All(i);
  for (int64_t round = 0; round < kRounds; ++round) {
#pragma GCC unroll 12
    for (Vector& sum : sums) sum = hn::MulAdd(sum, factor, factor);
  }
#pragma GCC unroll 12
  for (const Vector sum : sums) value += hn::GetLane(sum);
  return 2.0 * kLanes * kSums * kRounds;
}

}  // namespace
}  // namespace frcnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace frcnn {

HWY_EXPORT(MultiplyAndAdd);

namespace {

// `work` returns how much it did.
double BestRate(absl::FunctionRef<double()> work) {
  using Clock = std::chrono::steady_clock;
  double best = 0;
  for (int run = 0; run < 5; ++run) {
    const Clock::time_point start = Clock::now();
    const double amount = work();
    best = std::max(
        best,
        amount / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}

double Compute() {
  std::vector<double> flops(ThreadCount());
  ParallelFor(std::ssize(flops), [&](int64_t thread) {
    float value = 0.5f;
    flops[thread] = HWY_DYNAMIC_DISPATCH(MultiplyAndAdd)(value);
  });
  return flops[0] * flops.size();
}

}  // namespace

MachineLimits MeasureMachineLimits() {
  constexpr int64_t kFloats = 1 << 25;
  const Tensor from = Tensor::Zeros({kFloats});
  const Tensor to = Tensor::Empty({kFloats});
  const auto copy = [&] {
    ParallelForRanges(kFloats, 1 << 16, [&](int64_t begin, int64_t end) {
      std::copy(from.data<float>() + begin, from.data<float>() + end,
                to.data<float>() + begin);
    });
    return 2.0 * from.byte_size();
  };
  return {.flops_per_second = BestRate(Compute),
          .bytes_per_second = BestRate(copy)};
}

}  // namespace frcnn
#endif  // HWY_ONCE
