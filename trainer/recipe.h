// Decides every setting of a run: the preset's, then the user's, and for those
// still unset, rules on the data. docs/configuration.md states the rules.

#ifndef FRCNN_TRAINER_RECIPE_H_
#define FRCNN_TRAINER_RECIPE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "frcnn/data/dataset.h"
#include "frcnn/trainer/train.pb.h"

namespace frcnn {

inline constexpr std::string_view kNoInit = "none";

struct Recipe {
  // See ModelPreset.
  std::string preset;
  // Takes the place of the preset's model, as when fine-tuning.
  std::optional<ModelConfig> model;
  TrainConfig overrides;
};

// Every field of the result is set. The ops that use them check their values.
absl::StatusOr<TrainConfig> ResolveConfig(const Recipe& recipe,
                                          const TrainingData& data);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_RECIPE_H_
