#include "frcnn/trainer/run_log.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/models/config_text.h"
#include "frcnn/trainer/run_folder.h"

namespace frcnn {
namespace {

RunDescription Describe(const std::filesystem::path& folder,
                        const TrainConfig& config, const TrainingData& data) {
  std::error_code error;
  const int classes = data.train.categories_size();
  return {.title = std::filesystem::canonical(folder, error).filename(),
          .steps = config.steps(),
          .facts = {absl::StrCat(classes, classes == 1 ? " class" : " classes"),
                    absl::StrCat(data.train.images_size(), " training and ",
                                 data.val.images_size(), " validation images"),
                    absl::StrCat("batch ", config.batch(), " at size ",
                                 config.model().preprocess().short_side())},
          .settings = ToText(config)};
}

}  // namespace

absl::StatusOr<RunLog> RunLog::Open(const std::filesystem::path& folder,
                                    const TrainConfig& config,
                                    const TrainingData& data, int64_t steps) {
  RunReport report(folder / RunFolder::kReport, Describe(folder, config, data));
  bool scored = false;
  const auto on_line = [&](int64_t step, const Figures& figures) {
    report.AddFigures(step, figures);
    scored =
        !figures.empty() && figures.back().first.starts_with(kValidationPrefix);
  };
  FRCNN_ASSIGN_OR_RETURN(
      MetricsFile metrics,
      MetricsFile::Open(folder / RunFolder::kMetrics, steps, on_line));
  report.KeepOldValidation();
  FRCNN_ASSIGN_OR_RETURN(EventFile events, EventFile::Start(folder, steps));
  RunLog log(&data.val, config.model().has_box_head(), std::move(metrics),
             std::move(events), std::move(report));
  log.step_ = steps;
  log.scored_ = scored;
  return log;
}

void RunLog::AddStep(const StepReport& report) {
  step_ = report.step;
  scored_ = false;
  Figures& figures = held_.emplace(report.terms);
  figures.insert(figures.begin(), {"loss", report.loss});
  figures.insert(figures.end(), {{"lr", report.learning_rate},
                                 {"gradient_norm", report.gradient_norm},
                                 {"seconds", report.seconds}});
}

absl::Status RunLog::AddScores(const Evaluation& scores, DetectionLists found) {
  const ProfiledPart profiled("logs and report");
  report_.SetValidation(step_, scores.json, *truth_,
                        detects_ ? found : DetectionLists());
  report_due_ = {};
  if (std::exchange(scored_, true)) return absl::OkStatus();
  Figures figures;
  for (const auto& [name, value] : scores.headline)
    figures.emplace_back(
        kValidationPrefix + absl::StrReplaceAll(name, {{" ", "_"}}), value);
  if (held_) {
    held_->insert(held_->end(), figures.begin(), figures.end());
    return absl::OkStatus();
  }
  // The step is that of an earlier process, which stopped before validating.
  report_.AddFigures(step_, figures);
  FRCNN_RETURN_IF_ERROR(events_.Add(step_, figures));
  return metrics_.Extend(figures);
}

absl::Status RunLog::WriteHeldStep() {
  const std::optional<Figures> figures = std::exchange(held_, std::nullopt);
  if (!figures) return absl::OkStatus();
  report_.AddFigures(step_, *figures);
  FRCNN_RETURN_IF_ERROR(metrics_.Append(step_, *figures));
  return events_.Add(step_, *figures);
}

absl::Status RunLog::Flush() {
  const ProfiledPart profiled("logs and report");
  FRCNN_RETURN_IF_ERROR(WriteHeldStep());
  const Clock::time_point start = Clock::now();
  if (start < report_due_) return absl::OkStatus();
  FRCNN_RETURN_IF_ERROR(report_.Write(RunReport::State::kRunning));
  report_due_ = start + std::max<Clock::duration>(std::chrono::seconds(15),
                                                  100 * (Clock::now() - start));
  return absl::OkStatus();
}

absl::Status RunLog::End(const absl::Status& outcome) {
  const ProfiledPart profiled("logs and report");
  FRCNN_RETURN_IF_ERROR(WriteHeldStep());
  return report_.Write(outcome.ok() ? RunReport::State::kFinished
                       : absl::IsCancelled(outcome) ? RunReport::State::kStopped
                                                    : RunReport::State::kFailed,
                       outcome.message());
}

}  // namespace frcnn
