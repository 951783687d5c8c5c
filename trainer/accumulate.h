#ifndef FRCNN_TRAINER_ACCUMULATE_H_
#define FRCNN_TRAINER_ACCUMULATE_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/models/model.h"
#include "frcnn/models/objective.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

// Sets the gradients of `model`'s parameters to those of a batch's loss, and
// returns its terms. The batch is given in one or more `parts`, of which one at
// a time has its activations in memory. The split changes only the rounding.
// With several parts, the host waits for a device to count their samples.
absl::StatusOr<std::vector<LossTerm>> AccumulateGradients(
    Model& model, std::span<const Minibatch> parts);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_ACCUMULATE_H_
