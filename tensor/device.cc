#include "frcnn/tensor/device.h"

#include <algorithm>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "frcnn/base/status.h"
#include "frcnn/tensor/memory_kernels.h"

namespace frcnn {
namespace {

// What the calling thread is in the middle of.
struct Scope {
  enum Kind { kStep, kBackground };

  Scope(const Device* owner, Kind what) : device(owner), kind(what) {
    current = this;
  }
  ~Scope() { current = outer; }

  static bool Is(const Device* device, Kind kind) {
    return current && current->device == device && current->kind == kind;
  }

  static thread_local Scope* current;

  const Device* device;
  Kind kind;
  Scope* outer = current;
  // What its uploads are copied from.
  std::vector<std::shared_ptr<std::byte>> staged;
};

thread_local Scope* Scope::current = nullptr;

absl::Status RequireNoStep(const Device* device) {
  if (!Scope::Is(device, Scope::kStep)) return absl::OkStatus();
  return absl::FailedPreconditionError("a step may not wait for its device");
}

}  // namespace

Device::Device(std::string name, DType activations, const MemorySource& memory,
               const MemorySource& pinned)
    : name_(std::move(name)),
      activations_(activations),
      main_pool_(memory),
      step_pool_(memory),
      background_pool_(memory),
      pinned_pool_(pinned) {}

Device::Queue Device::queue() const {
  return Scope::Is(this, Scope::kBackground) ? Queue::kBackground
                                             : Queue::kMain;
}

std::shared_ptr<std::byte> Device::Allocate(size_t bytes) {
  if (queue() == Queue::kMain) {
    return (Scope::Is(this, Scope::kStep) ? step_pool_ : main_pool_)
        .AllocateShared(bytes);
  }
  return {background_pool_.Allocate(bytes), [this, bytes](std::byte* block) {
            const std::scoped_lock lock(mutex_);
            retired_.emplace_back(block, bytes);
          }};
}

size_t Device::footprint() const {
  return main_pool_.footprint() + step_pool_.footprint() +
         background_pool_.footprint();
}

void Device::Upload(std::span<const std::byte> from, std::byte* to) {
  const int64_t size = std::ssize(from);
  if (size <= WriteKernel::kCapacity || Scope::Is(this, Scope::kStep)) {
    for (int64_t done = 0; done < size; done += WriteKernel::kCapacity) {
      const int64_t count = std::min(size - done, WriteKernel::kCapacity);
      WriteKernel kernel = {.to = reinterpret_cast<uint8_t*>(to + done)};
      std::memcpy(kernel.bytes, from.data() + done, count);
      Launch(kernel, count);
    }
  } else if (queue() == Queue::kBackground) {
    std::byte* staged =
        Scope::current->staged.emplace_back(pinned_pool_.AllocateShared(size))
            .get();
    std::ranges::copy(from, staged);
    QueueCopy(Queue::kBackground, staged, to, size);
  } else {
    // Weights, once: not worth the pinned memory that they would leave behind.
    QueueCopy(Queue::kMain, from.data(), to, size);
    Wait(Queue::kMain);
  }
}

void Device::Copy(const std::byte* from, std::byte* to, size_t bytes) {
  if (bytes > 0) QueueCopy(queue(), from, to, bytes);
}

void Device::Fill(std::span<const std::byte> element, std::byte* to,
                  int64_t count) {
  FillKernel kernel = {.to = to, .size = static_cast<int>(element.size())};
  std::memcpy(&kernel.element, element.data(), element.size());
  if (kernel.element != 0) return Launch(kernel, count);
  if (count > 0) QueueZeros(queue(), to, count * element.size());
}

absl::Status Device::Download(const std::byte* from, std::span<std::byte> to) {
  FRCNN_RETURN_IF_ERROR(RequireNoStep(this));
  Copy(from, to.data(), to.size());
  return Synchronize();
}

absl::Status Device::Synchronize() {
  FRCNN_RETURN_IF_ERROR(RequireNoStep(this));
  std::vector<std::pair<std::byte*, size_t>> unused;
  if (queue() == Queue::kMain) {
    const std::scoped_lock lock(mutex_);
    unused.swap(retired_);
  }
  Wait(queue());
  for (const auto& [block, bytes] : unused) background_pool_.Free(block, bytes);
  return failure();
}

absl::Status Device::InBackground(Work work) {
  const Scope scope(this, Scope::kBackground);
  {
    // Also after an exception, the staged memory must last until it is copied.
    const absl::Cleanup wait = [&] { Wait(Queue::kBackground); };
    FRCNN_RETURN_IF_ERROR(work());
  }
  return failure();
}

absl::Status Device::InStep(Work work) {
  const Scope scope(this, Scope::kStep);
  FRCNN_RETURN_IF_ERROR(work());
  if (step_pool_.bytes_in_use() > 0) {
    return absl::FailedPreconditionError(
        "a tensor outlived the step that made it");
  }
  return failure();
}

absl::StatusOr<Device::Recording> Device::RecordStep(Work work) {
  Recording recording;
  BeginRecording();
  {
    const absl::Cleanup end = [&] { recording = EndRecording(); };
    FRCNN_RETURN_IF_ERROR(InStep(work));
  }
  FRCNN_RETURN_IF_ERROR(failure());
  return recording;
}

void Device::Fail(const absl::Status& status) {
  if (status.ok()) return;
  const std::scoped_lock lock(mutex_);
  failure_.Update(WithContext(status, name_));
}

absl::Status Device::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

}  // namespace frcnn
