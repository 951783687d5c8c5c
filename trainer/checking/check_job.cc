#include "frcnn/trainer/checking/check_job.h"

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/image.h"
#include "frcnn/data/roidb_file.h"
#include "frcnn/data/survey.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/labels.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/trainer/checking/anchor_fit.h"
#include "frcnn/trainer/checking/batch_pictures.h"
#include "frcnn/trainer/checking/report.h"
#include "frcnn/trainer/recipe.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

// The run that `train` would make.
struct Plan {
  std::string preset;
  TrainConfig config;
  std::vector<int> strides;
};

absl::StatusOr<Plan> MakePlan(const CheckJob& job, const TrainingData& data) {
  Plan plan = {job.preset.empty() ? DefaultPreset(job.data, data, job.overrides)
                                  : job.preset};
  FRCNN_ASSIGN_OR_RETURN(
      plan.config,
      ResolveConfig({.preset = plan.preset, .overrides = job.overrides}, data));
  FRCNN_ASSIGN_OR_RETURN(const Model model, BuildModel(plan.config.model()));
  for (const Level& level : model.levels())
    plan.strides.push_back(level.stride);
  return plan;
}

// Labels are JSON too, and a slip of the flag must not replace them.
absl::Status CheckOutputs(const CheckJob& job) {
  std::error_code error;
  if (fs::is_regular_file(job.json, error) && !fs::is_empty(job.json, error)) {
    FRCNN_ASSIGN_OR_RETURN(const std::string old, ReadFile(job.json));
    FRCNN_REQUIRE(
        old.starts_with(kReportJsonStart), job.json.string(),
        " exists and is not an earlier report; choose another --json");
  }
  FRCNN_REQUIRE(
      job.save_roidb.empty() || job.save_roidb.extension() == ".roidb",
      "--save_roidb must end in .roidb, by which --data knows it");
  FRCNN_REQUIRE(!fs::equivalent(job.save_roidb, job.data.data, error) &&
                    !fs::equivalent(job.save_roidb, job.data.val, error),
                "--save_roidb would replace the data; choose another name");
  return absl::OkStatus();
}

absl::Status DrawFirstBatches(const Plan& plan, const roidb::Roidb& roidb,
                              const fs::path& folder, ProgressLine& progress) {
  constexpr int kPictures = 16;
  const TrainConfig& config = plan.config;
  FRCNN_ASSIGN_OR_RETURN(
      const Loader loader,
      Loader::ForTraining(roidb, config.model().preprocess(),
                          {.batch_size = config.batch(),
                           .seed = config.seed(),
                           .labels = LabelsOf(config.model())}));
  const int count = std::min(config.batch(), kPictures);
  const int64_t steps = CeilDiv(kPictures, count);
  for (int64_t step = 0; step < steps; ++step) {
    FRCNN_ASSIGN_OR_RETURN(const Minibatch batch, loader.Load(step, 0, count));
    FRCNN_ASSIGN_OR_RETURN(
        const std::vector<Pixels> pictures,
        DrawBatch(batch, roidb, config.model(), plan.strides));
    for (int i = 0; i < count; ++i) {
      const std::string name =
          absl::StrFormat("step%02d_%d_%.100s.jpg", step + 1, i + 1,
                          fs::path(batch.sources[i].name).stem().native());
      FRCNN_RETURN_IF_ERROR(WriteImage(folder / name, pictures[i]));
    }
  }
  progress.Print(absl::StrCat(
      "Drew the first ", Counted(steps, "step"), " of training in ",
      folder.string(), ": labels on the left, positive anchors on the right"));
  return absl::OkStatus();
}

}  // namespace

absl::Status RunCheckJob(const CheckJob& job, ProgressLine& progress) {
  FRCNN_RETURN_IF_ERROR(CheckOutputs(job));
  CheckReport report = {SurveyDataset(job.data)};
  Survey& survey = report.survey;
  Plan plan;
  if (survey.training) {
    FRCNN_ASSIGN_OR_RETURN(plan, MakePlan(job, *survey.training));
    FRCNN_ASSIGN_OR_RETURN(AnchorFit fit,
                           MeasureAnchorFit(survey.training->train,
                                            plan.config.model(), plan.strides));
    for (const Problem& problem : fit.findings.problems)
      survey.problems.push_back({"", problem});
    report.preset = plan.preset;
    report.fit = std::move(fit);
  }
  if (!survey.splits.empty()) progress.Print(ReportText(report));
  if (!job.json.empty())
    FRCNN_RETURN_IF_ERROR(WriteFile(job.json, ReportJson(report)));
  if (!survey.training) return survey.verdict;

  if (!job.save_roidb.empty()) {
    const int splits = survey.usable.splits_size();
    FRCNN_RETURN_IF_ERROR(
        WriteRoidbFile(job.save_roidb, std::move(survey.usable)));
    progress.Print(absl::StrCat("Saved ", Counted(splits, "split"),
                                " of --data in ", job.save_roidb.string()));
  }
  if (job.draw.empty()) return absl::OkStatus();
  return DrawFirstBatches(plan, survey.training->train, job.draw, progress);
}

}  // namespace frcnn
