// metrics.jsonl: one JSON object a line, with a step and its figures.

#ifndef FRCNN_TRAINER_METRICS_FILE_H_
#define FRCNN_TRAINER_METRICS_FILE_H_

#include <cstdint>
#include <filesystem>
#include <fstream>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "frcnn/trainer/report/figures.h"

namespace frcnn {

class MetricsFile {
 public:
  // Keeps the lines of the first `steps` steps, shows `on_line` each, and drops
  // the rest, as also any that a crash has mangled. The steps of a later
  // "stage" are counted on from those of the stage before.
  static absl::StatusOr<MetricsFile> Open(
      const std::filesystem::path& path, int64_t steps,
      absl::FunctionRef<void(int64_t step, const Figures&)> on_line);

  // Figures that are not finite are left out.
  absl::Status Append(int64_t step, const Figures& figures);
  // Adds to the last line, if there is one, by writing the whole file again.
  absl::Status Extend(const Figures& figures);

 private:
  explicit MetricsFile(std::filesystem::path path) : path_(std::move(path)) {}

  absl::Status Replace(std::string_view text);

  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_METRICS_FILE_H_
