#include "frcnn/tensor/allocator.h"

#include <sys/mman.h>

#include <algorithm>
#include <iterator>
#include <new>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
#endif

namespace frcnn {
namespace {

// Address space only: pages become resident when they are first used.
constexpr size_t kSegmentBytes = size_t{512} << 20;

// Always longer than asked, which leaves AddressSanitizer a gap to guard.
size_t BlockSize(size_t bytes) {
  return (bytes / CachingAllocator::kAlignment + 1) *
         CachingAllocator::kAlignment;
}

}  // namespace

CachingAllocator::~CachingAllocator() {
  for (const auto& [base, segment] : segments_) {
    ASAN_UNPOISON_MEMORY_REGION(base, segment.size);
    munmap(base, segment.size);
  }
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
    const size_t length = std::max(size, kSegmentBytes);
    void* base = mmap(nullptr, length, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) throw std::bad_alloc();
    madvise(base, length, MADV_HUGEPAGE);
    ASAN_POISON_MEMORY_REGION(base, length);
    segments_[static_cast<std::byte*>(base)] = {.size = length, .touched = 0};
    best = holes_.emplace(static_cast<std::byte*>(base), length).first;
  }
  const auto [block, room] = *best;
  holes_.erase(best);
  if (room > size) holes_[block + size] = room - size;
  auto& [base, segment] = *std::prev(segments_.upper_bound(block));
  segment.touched = std::max<size_t>(segment.touched, block + size - base);
  bytes_in_use_ += size;
  ASAN_UNPOISON_MEMORY_REGION(block, bytes);
  return block;
}

void CachingAllocator::Free(std::byte* block, size_t bytes) {
  const size_t size = BlockSize(bytes);
  ASAN_POISON_MEMORY_REGION(block, size);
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
