#ifndef FRCNN_TRAINER_RUN_FOLDER_H_
#define FRCNN_TRAINER_RUN_FOLDER_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/trainer/train.pb.h"

namespace frcnn {

// The files of one run.
class RunFolder {
 public:
  // A started run has a checkpoint to go on from.
  enum class State { kNew, kStarted, kFinished };

  // Changes nothing. AlreadyExists, saying what differs, if `path` holds
  // results of other settings or data. A run that has saved no weights may be
  // replaced.
  static absl::StatusOr<State> Inspect(const std::filesystem::path& path,
                                       const TrainConfig& config);

  // Makes the folder, locks it against other processes for this object's life,
  // inspects it, and writes config.txtpb if it is new. A finished run is an
  // error.
  static absl::StatusOr<std::unique_ptr<RunFolder>> Open(
      const std::filesystem::path& path, const TrainConfig& config);

  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  static constexpr std::string_view kBestModel = "model_best.safetensors";
  // Written last: it marks the run as finished.
  static constexpr std::string_view kFinalModel = "model_final.safetensors";
  static constexpr std::string_view kScores = "eval.json";
  static constexpr std::string_view kMetrics = "metrics.jsonl";
  static constexpr std::string_view kReport = "report.html";
  // Of the folders of a run in several stages.
  static constexpr std::string_view kStagePrefix = "stage-";

  std::filesystem::path CheckpointPath(int64_t step) const;
  // Newest first.
  std::vector<int64_t> CheckpointSteps() const;
  // Keeps that of `newest` and the two before it.
  void RemoveOldCheckpoints(int64_t newest) const;

 private:
  RunFolder(std::filesystem::path path, int lock)
      : path_(std::move(path)), lock_(lock) {}

  std::filesystem::path path_;
  int lock_;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_RUN_FOLDER_H_
