// The threads behind ParallelFor. OpenMP's loops wait for every thread, even
// one that has no core and has taken no work, and so crawl on a busy machine.
// Here a helper joins in if it gets to run, and is waited for only then.

#ifndef FRCNN_BASE_THREAD_TEAM_H_
#define FRCNN_BASE_THREAD_TEAM_H_

#include <memory>

#include "absl/functional/function_ref.h"

namespace frcnn {

// For one calling thread.
class ThreadTeam {
 public:
  // Makes do with fewer if the system refuses some.
  explicit ThreadTeam(int helpers);
  ~ThreadTeam();
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;

  int helpers() const { return helpers_; }

  // Calls `work`, as does each helper that turns up before that call returns,
  // and waits for those. `work` must not throw.
  void Run(absl::FunctionRef<void()> work);

 private:
  struct Shared;

  int helpers_;
  std::shared_ptr<Shared> shared_;
};

}  // namespace frcnn

#endif  // FRCNN_BASE_THREAD_TEAM_H_
