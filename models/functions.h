// The ops without parameters, on variables. Each does what its op's header
// says, and records its backward step if `tape` is not null.

#ifndef FRCNN_MODELS_FUNCTIONS_H_
#define FRCNN_MODELS_FUNCTIONS_H_

#include <cstdint>
#include <span>
#include <utility>

#include "absl/status/statusor.h"
#include "frcnn/models/tape.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/ops/max_pool.h"
#include "frcnn/ops/roi_align.h"

namespace frcnn {

absl::StatusOr<Variable> MaxPool(const Variable& input,
                                 const PoolWindow& window, Tape* tape);

absl::StatusOr<Variable> Upsample(const Variable& input, int64_t height,
                                  int64_t width, Tape* tape);

absl::StatusOr<Variable> RoiAlign(std::span<const Variable> levels,
                                  const BoxSets& rois,
                                  const RoiAlignOptions& options, Tape* tape);

// The patches, and the anchors' kinds.
absl::StatusOr<std::pair<Variable, Tensor>> GatherPatches(
    std::span<const Variable> levels, const Tensor& anchors,
    int64_t per_position, Tape* tape);

absl::StatusOr<Variable> GatherGroup(const Variable& input,
                                     const Tensor& groups, int64_t width,
                                     Tape* tape);

}  // namespace frcnn

#endif  // FRCNN_MODELS_FUNCTIONS_H_
