#include "frcnn/base/parallel.h"

#include <sched.h>
#include <xmmintrin.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>
#include <thread>
#include <utility>

#include "frcnn/base/thread_team.h"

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

int CountCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
    return CPU_COUNT(&cores);
  return std::max<int>(std::thread::hardware_concurrency(), 1);
}

// 0 until it is first needed.
constinit thread_local int thread_count = 0;

ThreadTeam& Team() {
  thread_local std::optional<ThreadTeam> team;
  if (!team || team->helpers() != ThreadCount() - 1)
    team.emplace(ThreadCount() - 1);
  return *team;
}

}  // namespace

int ThreadCount() {
  if (thread_count == 0) thread_count = CountCores();
  return thread_count;
}

void SetThreadCount(int count) { thread_count = std::max(count, 1); }

void ParallelFor(int64_t count, absl::FunctionRef<void(int64_t)> task) {
  if (count <= 1 || ThreadCount() == 1) {
    const ScopedFlushDenormals flush;
    for (int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  std::atomic<int64_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  Team().Run([&] {
    const ScopedFlushDenormals flush;
    const int outer = std::exchange(thread_count, 1);
    for (int64_t i = next++; i < count; i = next++) {
      try {
        task(i);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    }
    thread_count = outer;
  });
  if (failure) std::rethrow_exception(failure);
}

void ParallelForRanges(int64_t count, int64_t grain,
                       absl::FunctionRef<void(int64_t, int64_t)> task) {
  ParallelFor(CeilDiv(count, grain), [&](int64_t i) {
    task(i * grain, std::min(count, (i + 1) * grain));
  });
}

}  // namespace frcnn
