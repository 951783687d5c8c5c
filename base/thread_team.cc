#include "frcnn/base/thread_team.h"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <system_error>
#include <thread>

namespace frcnn {
namespace {

// Returns the new value. Waking a thread takes as long as a small layer, so
// this polls at first, while offering its core to any thread that needs one.
uint32_t AwaitChange(const std::atomic<uint32_t>& value, uint32_t old) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point end = Clock::now() + std::chrono::milliseconds(1);
  while (value == old && Clock::now() < end) std::this_thread::yield();
  value.wait(old);
  return value;
}

}  // namespace

struct ThreadTeam::Shared {
  static constexpr uint32_t kOpen = 1u << 31;

  bool Enter() {
    uint32_t seen = inside;
    while ((seen & kOpen) && !inside.compare_exchange_weak(seen, seen + 1)) {
    }
    return seen & kOpen;
  }

  void Help() {
    for (uint32_t seen = 0; !stopped;) {
      seen = AwaitChange(calls, seen);
      if (!Enter()) continue;
      (*work)();
      if (--inside == 0) inside.notify_one();
    }
  }

  void Call() {
    ++calls;
    calls.notify_all();
  }

  std::atomic<uint32_t> calls = 0;
  std::atomic<bool> stopped = false;
  // The helpers that are in `work`, plus kOpen while more may enter.
  std::atomic<uint32_t> inside = 0;
  const absl::FunctionRef<void()>* work = nullptr;
};

// Helpers are never joined, so a forked process, which has none, can go on.
ThreadTeam::ThreadTeam(int helpers)
    : helpers_(helpers), shared_(std::make_shared<Shared>()) {
  try {
    for (int i = 0; i < helpers; ++i)
      std::thread(&Shared::Help, shared_).detach();
  } catch (const std::system_error&) {
    return;
  }
}

ThreadTeam::~ThreadTeam() {
  shared_->stopped = true;
  shared_->Call();
}

void ThreadTeam::Run(absl::FunctionRef<void()> work) {
  shared_->work = &work;
  shared_->inside = Shared::kOpen;
  shared_->Call();
  work();
  for (uint32_t left = shared_->inside -= Shared::kOpen; left > 0;)
    left = AwaitChange(shared_->inside, left);
  shared_->work = nullptr;
}

}  // namespace frcnn
