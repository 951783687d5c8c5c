// report.html: one file that shows how a run is going, and needs no other.
//
// The page holds its data as JSON, and its script puts every name in as text.

#ifndef FRCNN_TRAINER_REPORT_RUN_REPORT_H_
#define FRCNN_TRAINER_REPORT_RUN_REPORT_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"
#include "frcnn/trainer/report/curve.h"
#include "frcnn/trainer/report/figures.h"

namespace frcnn {

struct RunDescription {
  std::string title;
  int64_t steps = 0;
  // Short phrases, such as "3 classes".
  std::vector<std::string> facts;
  // The text of config.txtpb.
  std::string settings;
};

class RunReport {
 public:
  enum class State { kRunning, kFinished, kStopped, kFailed };

  RunReport(std::filesystem::path path, RunDescription run)
      : path_(std::move(path)), run_(std::move(run)) {}

  // In the order of their steps, from 1.
  void AddFigures(int64_t step, const Figures& figures);

  // Shows these in place of the last validation. `scores` is the text of
  // eval.json. With nothing `found`, mistakes are not analysed.
  void SetValidation(int64_t step, std::string_view scores,
                     const roidb::Roidb& truth, DetectionLists found);

  // For a resumed run: takes over the validation that the file shows, unless it
  // is of a step after the last that was added.
  void KeepOldValidation();

  // Replaces the file, at a cost that does not grow with the steps.
  absl::Status Write(State state, std::string_view message = "") const;

 private:
  std::filesystem::path path_;
  RunDescription run_;
  int64_t step_ = 0;
  double seconds_ = 0;
  std::vector<std::pair<std::string, Curve>> curves_;
  // JSON, ready for the page.
  std::string validation_ = "null";
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_REPORT_RUN_REPORT_H_
