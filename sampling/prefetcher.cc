#include "frcnn/sampling/prefetcher.h"

#include <algorithm>
#include <exception>
#include <new>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/profile.h"

namespace frcnn {
namespace {

// An exception that left a thread would end the process.
absl::StatusOr<Minibatch> TryLoad(const Prefetcher::LoadFunction& load,
                                  int64_t index) {
  try {
    return load(index);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError(
        "out of memory while loading a batch of images");
  } catch (const std::exception& error) {
    return absl::InternalError(
        absl::StrCat("loading a batch of images failed: ", error.what()));
  }
}

}  // namespace

Prefetcher::Prefetcher(LoadFunction load, int64_t begin, int64_t end,
                       const PrefetchOptions& options)
    : load_(std::move(load)),
      end_(end),
      next_to_load_(begin),
      next_to_deliver_(begin),
      slots_(std::max(options.capacity, 1)) {
  for (int i = 0; i < std::max(options.threads, 1); ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
  }
}

Prefetcher::~Prefetcher() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

absl::StatusOr<Minibatch> Prefetcher::Next() {
  const ProfiledPart profiled("waiting for images");
  std::unique_lock lock(mutex_);
  if (next_to_deliver_ >= end_)
    return absl::OutOfRangeError("there are no more batches");
  std::optional<absl::StatusOr<Minibatch>>& slot =
      slots_[next_to_deliver_ % slots_.size()];
  while (!slot.has_value()) changed_.wait(lock);
  absl::StatusOr<Minibatch> batch = *std::move(slot);
  slot.reset();
  ++next_to_deliver_;
  changed_.notify_all();
  return batch;
}

void Prefetcher::Work(const std::stop_token& stop) {
  SetThreadCount(1);
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, stop, [&] {
      return next_to_load_ - next_to_deliver_ < std::ssize(slots_);
    });
    if (stop.stop_requested() || next_to_load_ >= end_) return;
    const int64_t index = next_to_load_++;
    lock.unlock();
    absl::StatusOr<Minibatch> batch = TryLoad(load_, index);
    lock.lock();
    slots_[index % slots_.size()] = std::move(batch);
    changed_.notify_all();
  }
}

}  // namespace frcnn
