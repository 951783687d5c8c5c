// --device and --precision, for the commands that run a model.

#ifndef FRCNN_TRAINER_DEVICE_FLAGS_H_
#define FRCNN_TRAINER_DEVICE_FLAGS_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/ops/accelerator.h"

namespace frcnn {

// Null for the CPU. `index` is the process's place among those of its machine,
// each of which takes its own GPU.
//
// With `auto`, a GPU that is there but cannot be used is an error: a run that
// silently fell back would be a hundred times slower than its user expects.
absl::StatusOr<std::unique_ptr<Accelerator>> DeviceFromFlags(int index = 0);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_DEVICE_FLAGS_H_
