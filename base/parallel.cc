#include "frcnn/base/parallel.h"

#include <omp.h>
#include <xmmintrin.h>

#include <algorithm>
#include <exception>

namespace frcnn {
namespace {

// Denormals slow vector code many times over. The caller's mode is restored,
// because the threads may be a host program's.
class ScopedFlushDenormals {
 public:
  ScopedFlushDenormals() { _mm_setcsr(saved_ | kFlushToZero | kReadAsZero); }
  ~ScopedFlushDenormals() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushToZero = 0x8000;
  static constexpr unsigned kReadAsZero = 0x0040;
  const unsigned saved_ = _mm_getcsr();
};

}  // namespace

int ThreadCount() { return omp_in_parallel() ? 1 : omp_get_max_threads(); }

void SetThreadCount(int count) { omp_set_num_threads(count); }

void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> task) {
  if (count <= 1 || ThreadCount() == 1) {
    const ScopedFlushDenormals flush;
    for (int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel
  {
    const ScopedFlushDenormals flush;
#pragma omp for schedule(dynamic) nowait
    for (int64_t i = 0; i < count; ++i) {
      try {
        task(i);
      } catch (...) {
#pragma omp critical
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void ParallelForRanges(int64_t count, int64_t grain,
                       absl::FunctionRef<void(int64_t, int64_t)> task) {
  ParallelFor(CeilDiv(count, grain), [&](int64_t i) {
    task(i * grain, std::min(count, (i + 1) * grain));
  });
}

}  // namespace frcnn
