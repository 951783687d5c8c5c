// Tests of kernels on every instruction set that they are compiled for.

#ifndef FRCNN_OPS_SIMD_TESTING_H_
#define FRCNN_OPS_SIMD_TESTING_H_

#include "absl/functional/function_ref.h"

namespace frcnn {

// Runs `check` once for each compiled target that this machine supports, with
// all kernels dispatching to that target. Failures name the target.
void ForEachSimdTarget(absl::FunctionRef<void()> check);

}  // namespace frcnn

#endif  // FRCNN_OPS_SIMD_TESTING_H_
