#ifndef FRCNN_TRAINER_STEP_REPORT_H_
#define FRCNN_TRAINER_STEP_REPORT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frcnn/trainer/evaluate.h"

namespace frcnn {

struct StepReport {
  // From 1 to `steps`.
  int64_t step = 0;
  int64_t steps = 0;
  int images = 0;
  double loss = 0;
  std::vector<std::pair<std::string, double>> terms;
  double learning_rate = 0;
  double gradient_norm = 0;
  // With any wait for data, but without validating or saving.
  double seconds = 0;
  // Whether a device replayed an earlier step's recording.
  bool replayed = false;
  // If the model was validated after this step.
  std::optional<Evaluation> scores;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_STEP_REPORT_H_
