#ifndef FRCNN_TRAINER_CHECKING_CHECK_JOB_H_
#define FRCNN_TRAINER_CHECKING_CHECK_JOB_H_

#include <filesystem>
#include <string>

#include "absl/status/status.h"
#include "frcnn/data/dataset.h"
#include "frcnn/trainer/progress.h"
#include "frcnn/trainer/train.pb.h"

namespace frcnn {

// What the `check` command is asked for.
struct CheckJob {
  DatasetRequest data;
  // As in TrainJob: the run whose sizes, anchors and batches are shown.
  std::string preset;
  TrainConfig overrides;
  // Each output is left out if its path is empty.
  std::filesystem::path json;
  std::filesystem::path draw;
  std::filesystem::path save_roidb;
};

// Prints the report and writes its JSON, and then is an error if the data
// cannot be trained on. Otherwise it also writes the other outputs.
absl::Status RunCheckJob(const CheckJob& job, ProgressLine& progress);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_CHECKING_CHECK_JOB_H_
