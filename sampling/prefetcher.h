// Loads minibatches ahead of their use, on background threads.
//
//   const auto load = [&](int64_t step) { return loader.Load(step); };
//   Prefetcher batches(load, first_step, steps);
//   for (int64_t step = first_step; step < steps; ++step) {
//     FRCNN_ASSIGN_OR_RETURN(const Minibatch batch, batches.Next());
//   }

#ifndef FRCNN_SAMPLING_PREFETCHER_H_
#define FRCNN_SAMPLING_PREFETCHER_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

struct PrefetchOptions {
  // Less than 1 counts as 1, for both.
  int threads = 1;
  // The most batches that are loading or waiting.
  int capacity = 2;
};

class Prefetcher {
 public:
  using LoadFunction = std::function<absl::StatusOr<Minibatch>(int64_t index)>;

  // Starts calling `load` for each index in [begin, end), from several threads
  // at once if there are several.
  Prefetcher(LoadFunction load, int64_t begin, int64_t end,
             const PrefetchOptions& options = {});

  // Waits only for the loads that have begun.
  ~Prefetcher();

  // Waits for the next index's batch or error; an exception from `load` becomes
  // an error too. OutOfRange after the last. For one caller at a time.
  absl::StatusOr<Minibatch> Next();

 private:
  void Work(const std::stop_token& stop);

  const LoadFunction load_;
  const int64_t end_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  int64_t next_to_load_;
  int64_t next_to_deliver_;
  // Index i waits at i % capacity.
  std::vector<std::optional<absl::StatusOr<Minibatch>>> slots_;

  // Last, so that they stop before the rest is destroyed.
  std::vector<std::jthread> threads_;
};

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_PREFETCHER_H_
