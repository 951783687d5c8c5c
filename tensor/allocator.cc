#include "frcnn/tensor/allocator.h"

#include <sys/mman.h>

#include <algorithm>
#include <iterator>
#include <new>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace frcnn {

MemorySource HostMemory() {
  return {.map = [](size_t bytes) -> std::byte* {
            void* base = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (base == MAP_FAILED) return nullptr;
            madvise(base, bytes, MADV_HUGEPAGE);
            return static_cast<std::byte*>(base);
          },
          .unmap = [](std::byte* base, size_t bytes) { munmap(base, bytes); },
          .segment_bytes = size_t{512} << 20,
          .alignment = 64,
          .on_host = true};
}

CachingAllocator::~CachingAllocator() {
  for (const auto& [base, segment] : segments_) {
    Guard(base, segment.size, false);
    source_.unmap(base, segment.size);
  }
}

// Always longer than asked, which leaves AddressSanitizer a gap to guard.
size_t CachingAllocator::BlockSize(size_t bytes) const {
  return (bytes / source_.alignment + 1) * source_.alignment;
}

void CachingAllocator::Guard([[maybe_unused]] std::byte* block,
                             [[maybe_unused]] size_t bytes,
                             [[maybe_unused]] bool guarded) const {
#ifdef __SANITIZE_ADDRESS__
  if (!source_.on_host) return;
  (guarded ? __asan_poison_memory_region : __asan_unpoison_memory_region)(
      block, bytes);
#endif
}

std::shared_ptr<std::byte> CachingAllocator::AllocateShared(size_t bytes) {
  return {Allocate(bytes),
          [this, bytes](std::byte* block) { Free(block, bytes); }};
}

std::byte* CachingAllocator::Allocate(size_t bytes) {
  const size_t size = BlockSize(bytes);
  const std::scoped_lock lock(mutex_);
  // The tightest hole, and one of touched pages before any other.
  auto best = holes_.end();
  std::pair<size_t, size_t> best_cost;
  for (auto hole = holes_.begin(); hole != holes_.end(); ++hole) {
    if (hole->second < size) continue;
    const auto& [base, segment] =
        *std::prev(segments_.upper_bound(hole->first));
    const size_t end = hole->first - base + size;
    const std::pair cost(end - std::min(end, segment.touched), hole->second);
    if (best == holes_.end() || cost < best_cost) {
      best = hole;
      best_cost = cost;
    }
  }
  if (best == holes_.end()) {
    size_t length = std::max(size, source_.segment_bytes);
    std::byte* base = source_.map(length);
    if (!base && size < length) {
      length = size;
      base = source_.map(length);
    }
    if (!base) throw std::bad_alloc();
    Guard(base, length, true);
    segments_[base] = {.size = length, .touched = 0};
    best = holes_.emplace(base, length).first;
  }
  const auto [block, room] = *best;
  holes_.erase(best);
  if (room > size) holes_[block + size] = room - size;
  auto& [base, segment] = *std::prev(segments_.upper_bound(block));
  segment.touched = std::max<size_t>(segment.touched, block + size - base);
  bytes_in_use_ += size;
  Guard(block, bytes, false);
  return block;
}

void CachingAllocator::Free(std::byte* block, size_t bytes) {
  const size_t size = BlockSize(bytes);
  Guard(block, size, true);
  const std::scoped_lock lock(mutex_);
  bytes_in_use_ -= size;
  const auto merge_next = [&](auto hole) {
    const auto next = std::next(hole);
    if (next != holes_.end() && hole->first + hole->second == next->first &&
        !segments_.contains(next->first)) {
      hole->second += next->second;
      holes_.erase(next);
    }
  };
  const auto hole = holes_.emplace(block, size).first;
  merge_next(hole);
  if (hole != holes_.begin()) merge_next(std::prev(hole));
}

size_t CachingAllocator::bytes_in_use() const {
  const std::scoped_lock lock(mutex_);
  return bytes_in_use_;
}

size_t CachingAllocator::footprint() const {
  const std::scoped_lock lock(mutex_);
  size_t total = 0;
  for (const auto& [base, segment] : segments_) total += segment.touched;
  return total;
}

CachingAllocator& HostAllocator() {
  // Never destroyed: tensors may outlive main.
  static auto* const allocator = new CachingAllocator;
  return *allocator;
}

}  // namespace frcnn
