#ifndef FRCNN_TENSOR_ALLOCATOR_H_
#define FRCNN_TENSOR_ALLOCATOR_H_

#include <cstddef>
#include <map>
#include <mutex>

namespace frcnn {

// Hands out host memory and keeps what comes back, because touching a fresh
// page costs many times more than reusing one. Freed neighbours merge, so
// tensors of ever-changing sizes settle into a fixed footprint. Thread-safe.
class CachingAllocator {
 public:
  static constexpr size_t kAlignment = 64;

  CachingAllocator() = default;
  CachingAllocator(const CachingAllocator&) = delete;
  CachingAllocator& operator=(const CachingAllocator&) = delete;
  ~CachingAllocator();

  // Throws std::bad_alloc, as `new` does, if the system refuses. Zero bytes
  // get a valid pointer.
  std::byte* Allocate(size_t bytes);
  // `bytes` is what Allocate was given.
  void Free(std::byte* block, size_t bytes);

  size_t bytes_in_use() const;
  // The bytes that have ever been handed out: the resident memory, at most.
  size_t footprint() const;

 private:
  struct Segment {
    size_t size;
    size_t touched;
  };

  mutable std::mutex mutex_;
  std::map<std::byte*, Segment> segments_;
  std::map<std::byte*, size_t> holes_;
  size_t bytes_in_use_ = 0;
};

// The allocator behind every host tensor.
CachingAllocator& HostAllocator();

}  // namespace frcnn

#endif  // FRCNN_TENSOR_ALLOCATOR_H_
