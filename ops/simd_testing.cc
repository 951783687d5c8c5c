#include "frcnn/ops/simd_testing.h"

#include <cstdint>

#include "frcnn/ops/simd.h"
#include "gtest/gtest.h"
#include "hwy/targets.h"

namespace frcnn {

void ForEachSimdTarget(absl::FunctionRef<void()> check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace frcnn
