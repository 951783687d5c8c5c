// Repeats steps on a device for the cost of one launch each.
//
//   StepCache steps(device);
//   FRCNN_ASSIGN_OR_RETURN(const Tensor loss,
//       steps.Run({images, rate}, [&](std::span<const Tensor> inputs) {
//         return Forward(inputs[0], inputs[1]);
//       }));

#ifndef FRCNN_TENSOR_STEP_CACHE_H_
#define FRCNN_TENSOR_STEP_CACHE_H_

#include <map>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frcnn/tensor/device.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

class StepCache {
 public:
  using Step =
      absl::FunctionRef<absl::StatusOr<Tensor>(std::span<const Tensor>)>;

  // Past `capacity` different shapes of input, steps are no longer recorded.
  explicit StepCache(Device& device, int capacity = 256)
      : device_(device), capacity_(capacity) {}

  // Queues `step` on copies of `inputs`, and returns its result on the host.
  // Each input is on the device, on the host, or undefined.
  //
  // The first step with inputs of some shapes runs as it is, and lets libraries
  // make their plans. The second is recorded, and later ones replay that
  // without calling `step`. So what `step` queues may depend on nothing but the
  // inputs' shapes, and all other tensors that it uses must stay in place.
  absl::StatusOr<Tensor> Run(std::span<const Tensor> inputs, Step step);

  int recordings() const { return recordings_; }

 private:
  // The tensors own no memory: it is the step pool's.
  struct Entry {
    std::vector<Tensor> inputs;
    Tensor result;
    Device::Recording recording;
  };

  Device& device_;
  int capacity_;
  int recordings_ = 0;
  std::map<std::vector<int64_t>, Entry> entries_;
};

}  // namespace frcnn

#endif  // FRCNN_TENSOR_STEP_CACHE_H_
