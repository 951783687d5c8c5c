// An accelerator: memory that the host cannot read, and queues of work.
//
// Work is queued, and runs later in order. Only Download and Synchronize wait
// for it, and they report the first failure of anything before them. Memory is
// ordered like the work: a freed block may be handed out again at once, because
// whatever uses it next is queued after whatever used it last.
//
// Most code never calls a Device. It moves tensors with Tensor::To and ToHost,
// and each op runs where its arguments are. A null Device* is the host. A
// device must outlive its tensors.

#ifndef FRCNN_TENSOR_DEVICE_H_
#define FRCNN_TENSOR_DEVICE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <type_traits>
#include <typeindex>
#include <utility>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frcnn/tensor/allocator.h"
#include "frcnn/tensor/dtype.h"

namespace frcnn {

// Thread-safe, except that no other thread may use the main queue during a
// step.
class Device {
 public:
  using Work = absl::FunctionRef<absl::Status()>;
  // Queues again what was recorded, on the same addresses.
  using Recording = absl::AnyInvocable<void() const>;

  enum class Queue { kMain, kBackground };

  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  // Such as "NVIDIA H100 80GB HBM3".
  const std::string& name() const { return name_; }
  // What layers compute in: kBFloat16 or kFloat32.
  DType activations() const { return activations_; }

  // Throws std::bad_alloc if the device is full.
  std::shared_ptr<std::byte> Allocate(size_t bytes);
  // The bytes that its pools have used at most.
  size_t footprint() const;

  // `from` may be reused once this returns.
  void Upload(std::span<const std::byte> from, std::byte* to);
  void Copy(const std::byte* from, std::byte* to, size_t bytes);
  void Fill(std::span<const std::byte> element, std::byte* to, int64_t count);

  // Queues `count` items of `kernel`, which ops/launch.h describes.
  template <typename Kernel>
  void Launch(const Kernel& kernel, int64_t count) {
    static_assert(std::is_trivially_copyable_v<Kernel> &&
                  sizeof(Kernel) <= 4000);
    if (count > 0) QueueKernel(queue(), typeid(Kernel), &kernel, count);
  }

  // Both are errors inside a step.
  absl::Status Download(const std::byte* from, std::span<std::byte> to);
  absl::Status Synchronize();

  // Puts what this thread does in `work` on a second queue, where it overlaps
  // the main queue's, and waits for it. For preparing input: `work` may touch
  // only the tensors that it makes.
  absl::Status InBackground(Work work);

  // Runs `work` as a step: it may not wait for the device, and no tensor that
  // it makes may outlive it. All steps share one pool of memory, which nothing
  // else uses, so recordings of any number of them cost that of the largest.
  absl::Status InStep(Work work);
  // The same, but what `work` queues is recorded instead of being run.
  absl::StatusOr<Recording> RecordStep(Work work);

  // The queue that this thread's work goes to.
  Queue queue() const;
  // Keeps `status`, unless it is OK or there is an earlier failure.
  void Fail(const absl::Status& status);

 protected:
  // `pinned` is host memory that the device can copy from without waiting.
  Device(std::string name, DType activations, const MemorySource& memory,
         const MemorySource& pinned);

 private:
  virtual void QueueKernel(Queue queue, std::type_index type,
                           const void* kernel, int64_t count) = 0;
  // Either address may be the host's.
  virtual void QueueCopy(Queue queue, const std::byte* from, std::byte* to,
                         size_t bytes) = 0;
  virtual void QueueZeros(Queue queue, std::byte* to, size_t bytes) = 0;
  virtual void Wait(Queue queue) = 0;
  // Of the main queue.
  virtual void BeginRecording() = 0;
  virtual Recording EndRecording() = 0;

  absl::Status failure() const;

  const std::string name_;
  const DType activations_;
  CachingAllocator main_pool_;
  CachingAllocator step_pool_;
  CachingAllocator background_pool_;
  CachingAllocator pinned_pool_;

  mutable std::mutex mutex_;
  absl::Status failure_;
  // Freed blocks of the background pool, which the main queue may yet read.
  std::vector<std::pair<std::byte*, size_t>> retired_;
};

// What `make()` returns, an absl::StatusOr, made in the background of `device`
// unless that is null.
template <typename Make>
auto InBackground(Device* device, Make make) -> decltype(make()) {
  if (!device) return make();
  decltype(make()) result;
  absl::Status status =
      device->InBackground([&] { return (result = make()).status(); });
  if (!status.ok()) return status;
  return result;
}

}  // namespace frcnn

#endif  // FRCNN_TENSOR_DEVICE_H_
