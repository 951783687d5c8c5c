// What ops ask of a device besides their own kernels: the work of its maker's
// libraries. All addresses are the device's, all sizes are positive, and calls
// go to its main queue.

#ifndef FRCNN_OPS_ACCELERATOR_H_
#define FRCNN_OPS_ACCELERATOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "absl/log/check.h"
#include "absl/status/statusor.h"
#include "frcnn/ops/extent.h"
#include "frcnn/tensor/device.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Done to each result, in this order. Both arrays have the result's type.
struct Fusion {
  // One for each channel or column.
  const void* bias = nullptr;
  // Laid out like the result.
  const void* addend = nullptr;
  bool relu = false;

  bool empty() const { return !bias && !addend && !relu; }
};

// One of the three passes of a convolution: one array is computed from the
// other two. All have the device's type of activations, and channels last.
struct Convolution {
  enum class Computes { kOutput, kInput, kWeight };

  Computes computes;
  Volume input_size;
  Volume output_size;
  Extent kernel;
  Extent stride;
  Extent padding;
  // In a backward pass, the computed array and `output` are gradients.
  void* input;
  void* weight;
  void* output;
  // For kOutput alone.
  Fusion fusion;
};

// result[rows, columns] = a[rows, depth] * b[depth, columns], all dense and
// row-major. `a` and `b` have the device's type of activations.
struct Product {
  int64_t rows;
  int64_t columns;
  int64_t depth;
  const void* a;
  const void* b;
  // Whether the array holds the transpose of what is multiplied.
  bool a_transposed = false;
  bool b_transposed = false;
  void* result;
  DType result_type;
  Fusion fusion;
};

// Orders pairs by the lowest `bits` of their keys, and keeps the order of ties.
struct PairSort {
  int64_t count;
  int bits;
  const uint64_t* keys;
  const int32_t* values;
  uint64_t* sorted_keys;
  int32_t* sorted_values;
};

// The processes that work together, as their hosts reach each other. All of
// them make the same calls.
struct HostGroup {
  int rank = 0;
  int size = 1;
  // Gives all of them rank 0's bytes.
  std::function<void(std::span<std::byte>)> broadcast;
  // Gives all of them the sums.
  std::function<void(std::span<float>)> sum;
};

// Their devices. All make the same calls, and all record the same steps.
class DeviceGroup {
 public:
  virtual ~DeviceGroup() = default;

  // Queues the replacing of each of `tensors`, which are float32, by its sum
  // over the group. That overlaps the work that is queued next, so the caller
  // keeps the tensors, untouched, until it has called FinishSums.
  virtual void StartSum(std::span<const Tensor> tensors) = 0;
  // Work that is queued from now on sees the sums. The host does not wait.
  virtual void FinishSums() = 0;
};

class Accelerator : public Device {
 public:
  // Every device that ops run on is an Accelerator.
  static Accelerator& Of(Device* device) {
    auto* accelerator = dynamic_cast<Accelerator*>(device);
    CHECK(accelerator);
    return *accelerator;
  }

  // These return false, having queued nothing, if the library has no kernel for
  // the call, as may be for a fusion.
  [[nodiscard]] virtual bool Convolve(const Convolution& convolution) = 0;
  [[nodiscard]] virtual bool Multiply(const Product& product) = 0;

  virtual void Sort(const PairSort& sort) = 0;

  // The device must outlive the group, and the group all recordings of it.
  virtual absl::StatusOr<std::unique_ptr<DeviceGroup>> Join(
      const HostGroup& hosts) = 0;

 protected:
  using Device::Device;
};

}  // namespace frcnn

#endif  // FRCNN_OPS_ACCELERATOR_H_
