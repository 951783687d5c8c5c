// The four-step alternating training of the Faster R-CNN paper:
//
//   1. The RPN and the body, from the initial weights.
//   2. Fast R-CNN and the body, from the initial weights, on 1's proposals.
//   3. A new RPN, on 2's body, which is frozen.
//   4. 2's trunk and new predictors, on that body and on 3's proposals.
//
// Each step is a run of its own, in a folder below the whole's.

#ifndef FRCNN_TRAINER_ALTERNATING_H_
#define FRCNN_TRAINER_ALTERNATING_H_

#include <optional>

#include "absl/status/statusor.h"
#include "frcnn/trainer/training.h"

namespace frcnn {

// As Train, for a `config` that has `alternating`. `initial` is the model of
// AlternatingStart(config), with its pretrained weights also when the run
// resumes. The final model joins step 3's RPN to step 4's detector.
absl::StatusOr<std::optional<Evaluation>> TrainAlternating(
    const TrainConfig& config, const TrainingData& data,
    const RunOptions& options, Model& initial);

// `config.model()`, less what can be measured only once there are proposals.
ModelConfig AlternatingStart(const TrainConfig& config);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_ALTERNATING_H_
