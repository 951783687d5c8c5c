// Shows a minibatch as the network gets it.

#ifndef FRCNN_TRAINER_CHECKING_BATCH_PICTURES_H_
#define FRCNN_TRAINER_CHECKING_BATCH_PICTURES_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/pixels.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/sampling/minibatch.h"

namespace frcnn {

// One picture for each image of a training batch: on the left with its labels,
// and on the right, if there is an RPN, with the anchors sampled as positives.
// A clip's frames lie one below the other. All is drawn from the batch's own
// tensors; `roidb`, which it came from, only gives names and skeletons.
absl::StatusOr<std::vector<Pixels>> DrawBatch(const Minibatch& batch,
                                              const roidb::Roidb& roidb,
                                              const ModelConfig& config,
                                              std::span<const int> strides);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_CHECKING_BATCH_PICTURES_H_
