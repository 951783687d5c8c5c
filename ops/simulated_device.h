// A device for tests, which runs the GPU's code on the host and is as
// unforgiving as a GPU. Work waits in its queue until the host waits for it,
// items and threads run out of order, new memory is garbage, and the host
// crashes if it touches the device's.

#ifndef FRCNN_OPS_SIMULATED_DEVICE_H_
#define FRCNN_OPS_SIMULATED_DEVICE_H_

#include <cstdint>
#include <memory>

#include "frcnn/ops/accelerator.h"

namespace frcnn {

struct SimulatedDeviceOptions {
  DType activations = DType::kFloat32;
  // Whether its libraries accept a Fusion.
  bool fuses = true;
};

std::unique_ptr<Accelerator> MakeSimulatedDevice(
    const SimulatedDeviceOptions& options = {});

// Caps the memory of all simulated devices together, for as long as it lives.
class SimulatedMemoryLimit {
 public:
  explicit SimulatedMemoryLimit(size_t bytes);
  ~SimulatedMemoryLimit();
};

}  // namespace frcnn

#endif  // FRCNN_OPS_SIMULATED_DEVICE_H_
