#ifndef FRCNN_TRAINER_TRAIN_JOB_H_
#define FRCNN_TRAINER_TRAIN_JOB_H_

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "absl/status/status.h"
#include "frcnn/data/dataset.h"
#include "frcnn/tensor/device.h"
#include "frcnn/trainer/hub.h"
#include "frcnn/trainer/parallel/process_group.h"
#include "frcnn/trainer/progress.h"
#include "frcnn/trainer/train.pb.h"

namespace frcnn {

// What the `train` command is asked for.
struct TrainJob {
  DatasetRequest data;
  // Empty: the one that suits the data, with the architecture of any model file
  // that `overrides.init` names.
  std::string preset;
  // COCO results files, which make any preset a Fast R-CNN. Validation uses the
  // first too, unless there is a second.
  std::filesystem::path proposals;
  std::filesystem::path val_proposals;
  TrainConfig overrides;
  // Empty: runs/NAME after the data, or runs/NAME-2 and so on if that holds
  // another run.
  std::filesystem::path out;
  int64_t checkpoint_every = 0;
  // Null for the CPU.
  Device* device = nullptr;
  // As in RunOptions.
  ProcessGroup* group = &OneProcess();
  HubOptions hub;
  // Called just before training. Returns the flag that asks it to stop.
  std::function<const std::atomic<bool>*()> watch_for_stop;
};

// Reads the data, decides the settings, starts or resumes the run, and reports.
absl::Status RunTrainJob(const TrainJob& job, ProgressLine& progress);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_TRAIN_JOB_H_
