#ifndef FRCNN_TRAINER_DETECT_JOB_H_
#define FRCNN_TRAINER_DETECT_JOB_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "frcnn/tensor/device.h"
#include "frcnn/trainer/progress.h"

namespace frcnn {

// What the `detect` command is asked for.
struct DetectJob {
  std::filesystem::path model;
  // Image files, and folders to search.
  std::vector<std::string> inputs;
  float min_score = 0.5f;
  // Null for the CPU.
  Device* device = nullptr;
  // With neither of these, the detections are printed.
  std::filesystem::path json;
  std::filesystem::path draw;
};

// An image that cannot be read is reported and skipped. The others' results are
// written, and then the job returns an error.
absl::Status RunDetectJob(const DetectJob& job, ProgressLine& progress);

}  // namespace frcnn

#endif  // FRCNN_TRAINER_DETECT_JOB_H_
