#ifndef FRCNN_TENSOR_ALLOCATOR_H_
#define FRCNN_TENSOR_ALLOCATOR_H_

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

namespace frcnn {

// Where an allocator gets its memory, a segment at a time.
struct MemorySource {
  // Null if there is none left.
  std::function<std::byte*(size_t bytes)> map;
  std::function<void(std::byte* segment, size_t bytes)> unmap;
  // The least to ask for, if there is that much.
  size_t segment_bytes;
  // Of every block; a segment has at least this.
  size_t alignment;
  // Whether AddressSanitizer may guard it.
  bool on_host;
};

// Pages from the system, which become resident when they are first used.
MemorySource HostMemory();

// Hands out memory and keeps what comes back, because a fresh page or a call to
// a driver costs many times more than reuse. Freed neighbours merge, so tensors
// of ever-changing sizes settle into a fixed footprint. Thread-safe.
class CachingAllocator {
 public:
  explicit CachingAllocator(MemorySource source = HostMemory())
      : source_(std::move(source)) {}
  CachingAllocator(const CachingAllocator&) = delete;
  CachingAllocator& operator=(const CachingAllocator&) = delete;
  ~CachingAllocator();

  // Throws std::bad_alloc, as `new` does, if the system refuses. Zero bytes
  // get a valid pointer.
  std::byte* Allocate(size_t bytes);
  // `bytes` is what Allocate was given.
  void Free(std::byte* block, size_t bytes);
  // A block that frees itself.
  std::shared_ptr<std::byte> AllocateShared(size_t bytes);

  size_t bytes_in_use() const;
  // The bytes that have ever been handed out: the resident memory, at most.
  size_t footprint() const;

 private:
  struct Segment {
    size_t size;
    size_t touched;
  };

  size_t BlockSize(size_t bytes) const;
  void Guard(std::byte* block, size_t bytes, bool guarded) const;

  const MemorySource source_;
  mutable std::mutex mutex_;
  std::map<std::byte*, Segment> segments_;
  std::map<std::byte*, size_t> holes_;
  size_t bytes_in_use_ = 0;
};

// The allocator behind every host tensor.
CachingAllocator& HostAllocator();

}  // namespace frcnn

#endif  // FRCNN_TENSOR_ALLOCATOR_H_
