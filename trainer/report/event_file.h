#ifndef FRCNN_TRAINER_REPORT_EVENT_FILE_H_
#define FRCNN_TRAINER_REPORT_EVENT_FILE_H_

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "absl/status/statusor.h"
#include "frcnn/trainer/report/event.pb.h"
#include "frcnn/trainer/report/figures.h"

namespace frcnn {

// Figures for TensorBoard, under the tags "loss/...", "train/..." and
// "validation/...".
class EventFile {
 public:
  // Starts a new file in `folder`, for a run that has done `steps`. TensorBoard
  // then forgets what older files say of later steps.
  static absl::StatusOr<EventFile> Start(const std::filesystem::path& folder,
                                         int64_t steps);

  absl::Status Add(int64_t step, const Figures& figures);

 private:
  explicit EventFile(const std::filesystem::path& path)
      : path_(path), file_(path, std::ios::binary) {}

  absl::Status Write(tensorboard::Event event);

  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_REPORT_EVENT_FILE_H_
