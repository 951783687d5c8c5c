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
#include "frcnn/ops/dropout.h"
#include "frcnn/ops/frames.h"
#include "frcnn/ops/max_pool.h"
#include "frcnn/ops/response_norm.h"
#include "frcnn/ops/roi_align.h"
#include "frcnn/ops/roi_pool.h"
#include "frcnn/ops/used_rows.h"

namespace frcnn {

absl::StatusOr<Variable> MaxPool(const Variable& input,
                                 const PoolWindow& window, Tape* tape);

absl::StatusOr<Variable> Upsample(const Variable& input, int64_t height,
                                  int64_t width, Tape* tape);

absl::StatusOr<Variable> RoiAlign(std::span<const Variable> levels,
                                  const BoxSets& rois,
                                  const RoiAlignOptions& options, Tape* tape);

absl::StatusOr<Variable> RoiPool(const Variable& features, const BoxSets& rois,
                                 RoiPoolOptions options, Tape* tape);

absl::StatusOr<Variable> MeanPool(const Variable& input, Tape* tape);

absl::StatusOr<Variable> ResponseNorm(const Variable& input,
                                      const ResponseNormOptions& options,
                                      Tape* tape);

absl::StatusOr<Variable> Dropout(const Variable& input,
                                 const Tensor& random_keys,
                                 const DropoutOptions& options, Tape* tape);

absl::StatusOr<Variable> LogOdds(const Variable& logits, Tape* tape);

// The patches, and the anchors' kinds.
absl::StatusOr<std::pair<Variable, Tensor>> GatherPatches(
    std::span<const Variable> levels, const Tensor& anchors,
    int64_t per_position, Tape* tape);

absl::StatusOr<Variable> GatherGroup(const Variable& input,
                                     const Tensor& groups, int64_t width,
                                     Tape* tape);

absl::StatusOr<Variable> PackRows(const Variable& input, const UsedRows& rows,
                                  Tape* tape);

absl::StatusOr<Variable> ToHeatmaps(const Variable& maps, int scale,
                                    Tape* tape);

absl::StatusOr<Variable> FrameMean(const Variable& clips, FrameRange range,
                                   Tape* tape);

absl::StatusOr<Variable> SwapMiddleAxes(const Variable& input, Tape* tape);

}  // namespace frcnn

#endif  // FRCNN_MODELS_FUNCTIONS_H_
