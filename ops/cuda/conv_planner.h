// Chooses cuDNN's engine for a convolution, by its heuristics.

#ifndef FRCNN_OPS_CUDA_CONV_PLANNER_H_
#define FRCNN_OPS_CUDA_CONV_PLANNER_H_

#include <cstdint>
#include <optional>
#include <variant>

#include "absl/status/statusor.h"
#include "frcnn/ops/accelerator.h"
#include "frcnn/ops/cuda/cudnn.h"

namespace frcnn::cuda {

struct ConvPlan {
  Descriptor plan;
  int64_t workspace_bytes;
  // Its place among the candidates.
  int choice;
};

// A GPU's handle or, to plan without one, a descriptor of its properties.
using PlanTarget = std::variant<cudnnHandle_t, Descriptor>;

// The best engine from candidate `first_choice` on, if there is any. An engine
// is passed over if it would round float32 inputs or sum in less than float32,
// or if it must be compiled, which takes longer for each new image size than it
// could save.
absl::StatusOr<std::optional<ConvPlan>> PlanConvolution(
    const PlanTarget& target, const Convolution& convolution, DType type,
    int first_choice = 0);

}  // namespace frcnn::cuda

#endif  // FRCNN_OPS_CUDA_CONV_PLANNER_H_
