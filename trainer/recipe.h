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
  // Takes the place of the preset's model, as when fine-tuning. It gains
  // and loses mask and keypoint heads to suit the data.
  std::optional<ModelConfig> model;
  TrainConfig overrides;
};

// Whether `request` is for one of the generated sets of shapes.
bool IsBuiltIn(const DatasetRequest& request);

// The preset that suits the labels: a lite one or, for generated shapes and no
// initial weights, a tiny one.
std::string DefaultPreset(const DatasetRequest& request,
                          const TrainingData& data,
                          const TrainConfig& overrides);

// Every field of the result is set. The ops that use them check their values.
absl::StatusOr<TrainConfig> ResolveConfig(const Recipe& recipe,
                                          const TrainingData& data);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_RECIPE_H_
