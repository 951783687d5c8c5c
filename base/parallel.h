// Parallel loops. Each thread that starts one has helper threads of its own.

#ifndef FRCNN_BASE_PARALLEL_H_
#define FRCNN_BASE_PARALLEL_H_

#include <cstdint>

#include "absl/functional/function_ref.h"

namespace frcnn {

// The threads that a loop started here would use: at first one for each core
// that this thread may run on, and 1 inside another loop.
int ThreadCount();

// Sets ThreadCount() for the calling thread. A background thread sets 1, so
// that it starts no pool of its own.
void SetThreadCount(int count);

// Calls `task(i)` for each i in [0, count), in any order and on any thread;
// results must not depend on either. Denormals are flushed to zero meanwhile.
// An exception from a task is rethrown here once the loop has ended.
void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> task);

// Calls `task(begin, end)` on consecutive ranges of `grain` items that cover
// [0, count). The ranges do not depend on the number of threads.
void ParallelForRanges(int64_t count, int64_t grain,
                       absl::FunctionRef<void(int64_t, int64_t)> task);

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t RoundUp(int64_t a, int64_t b) { return CeilDiv(a, b) * b; }

}  // namespace frcnn

#endif  // FRCNN_BASE_PARALLEL_H_
