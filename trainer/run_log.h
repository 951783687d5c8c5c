// What a run writes for people: metrics.jsonl, TensorBoard's events, and
// report.html.

#ifndef FRCNN_TRAINER_RUN_LOG_H_
#define FRCNN_TRAINER_RUN_LOG_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "absl/status/statusor.h"
#include "frcnn/data/dataset.h"
#include "frcnn/trainer/metrics_file.h"
#include "frcnn/trainer/report/event_file.h"
#include "frcnn/trainer/report/run_report.h"
#include "frcnn/trainer/step_report.h"
#include "frcnn/trainer/train.pb.h"

namespace frcnn {

class RunLog {
 public:
  // Goes on after the first `steps` steps of what `folder` holds. `data` must
  // outlive it.
  static absl::StatusOr<RunLog> Open(const std::filesystem::path& folder,
                                     const TrainConfig& config,
                                     const TrainingData& data, int64_t steps);

  // A step is held until Flush, so that its scores can join it.
  void AddStep(const StepReport& report);
  // Of the last step: the `scores` of what was `found` in the validation set.
  absl::Status AddScores(const Evaluation& scores, DetectionLists found);
  // The report is written again after scores, and otherwise as often as takes
  // under a hundredth of the time.
  absl::Status Flush();

  // Flushes, and has the report say how the run ended.
  absl::Status End(const absl::Status& outcome);

 private:
  using Clock = std::chrono::steady_clock;

  RunLog(const roidb::Roidb* truth, bool detects, MetricsFile metrics,
         EventFile events, RunReport report)
      : truth_(truth),
        detects_(detects),
        metrics_(std::move(metrics)),
        events_(std::move(events)),
        report_(std::move(report)) {}

  absl::Status WriteHeldStep();

  const roidb::Roidb* truth_;
  // As opposed to only proposing.
  bool detects_;
  MetricsFile metrics_;
  EventFile events_;
  RunReport report_;
  int64_t step_ = 0;
  std::optional<Figures> held_;
  // Whether the line of `step_` has scores.
  bool scored_ = false;
  Clock::time_point report_due_;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_RUN_LOG_H_
