// Training on precomputed proposals.

#ifndef FRCNN_TRAINER_PROPOSALS_H_
#define FRCNN_TRAINER_PROPOSALS_H_

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/models/model.pb.h"

namespace frcnn {

// Removes the images of `roidb` whose proposals offer nothing to sample, and
// returns how many those were. Measures `config`'s class statistics, if it has
// them.
absl::StatusOr<int> FitToProposals(roidb::Roidb& roidb, ModelConfig& config);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_PROPOSALS_H_
