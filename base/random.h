// Randomness without state: every draw is a function of a key and an index.
//
//   RandomKey image = RandomKey(seed).Fork(step).Fork(position_in_batch);
//   bool flip = image.Fork(Purpose::kFlip).Uniform() < 0.5;
//
// Threads, processes and restarts therefore cannot change what is drawn.

#ifndef FRCNN_BASE_RANDOM_H_
#define FRCNN_BASE_RANDOM_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"

namespace frcnn {

// Keeps draws for different uses independent. Changing a value changes every
// seeded run.
enum class Purpose : uint64_t {
  kWeights = 1,
  kImageOrder = 2,
  kMinibatch = 3,
  kFlip = 4,
  kScale = 5,
  kAnchorSample = 6,
  kRoiSample = 7,
  kValidationSplit = 8,
  kShapes = 9,
  kDropout = 20,
};

class RandomKey {
 public:
  FRCNN_HOST_DEVICE constexpr explicit RandomKey(uint64_t value)
      : value_(value) {}

  // What the constructor took; how a key travels in a tensor.
  FRCNN_HOST_DEVICE constexpr uint64_t value() const { return value_; }

  // Draw number `index`: 64 uniform bits, by SplitMix64's output function.
  FRCNN_HOST_DEVICE constexpr uint64_t Bits(uint64_t index = 0) const {
    uint64_t z = value_ + (index + 1) * 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }

  // An independent key. Use a key either for forks or for draws.
  FRCNN_HOST_DEVICE constexpr RandomKey Fork(uint64_t index) const {
    return RandomKey(Bits(index));
  }
  FRCNN_HOST_DEVICE constexpr RandomKey Fork(Purpose purpose) const {
    return Fork(static_cast<uint64_t>(purpose));
  }

  // In [0, 1).
  FRCNN_HOST_DEVICE constexpr float Uniform(uint64_t index = 0) const {
    return static_cast<float>(Bits(index) >> 40) * 0x1p-24f;
  }

  // In [0, bound), for a positive `bound`.
  FRCNN_HOST_DEVICE constexpr int64_t Below(int64_t bound,
                                            uint64_t index = 0) const {
    return static_cast<int64_t>(Bits(index) % static_cast<uint64_t>(bound));
  }

  // Mean 0 and deviation 1.
  FRCNN_HOST_DEVICE float Normal(uint64_t index = 0) const {
    const RandomKey pair = Fork(index);
    return std::sqrt(-2 * std::log(1 - pair.Uniform(0))) *
           std::cos(6.2831853f * pair.Uniform(1));
  }

 private:
  uint64_t value_;
};

}  // namespace frcnn

#endif  // FRCNN_BASE_RANDOM_H_
