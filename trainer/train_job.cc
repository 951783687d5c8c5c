#include "frcnn/trainer/train_job.h"

#include <chrono>
#include <cmath>
#include <functional>
#include <optional>

#include "absl/strings/str_format.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/data/coco_results.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/model_file.h"
#include "frcnn/trainer/alternating.h"
#include "frcnn/trainer/proposals.h"
#include "frcnn/trainer/recipe.h"
#include "frcnn/trainer/run_folder.h"
#include "frcnn/trainer/training.h"

namespace frcnn {

namespace {

namespace fs = std::filesystem;

absl::StatusOr<Recipe> ChooseRecipe(const TrainJob& job,
                                    const TrainingData& data) {
  Recipe recipe = {.preset = job.preset, .overrides = job.overrides};
  if (!job.proposals.empty())
    recipe.overrides.mutable_model()->mutable_no_rpn();
  if (!recipe.preset.empty()) return recipe;
  const std::string& init = job.overrides.init();
  recipe.preset = DefaultPreset(job.data, data, recipe.overrides);
  std::error_code error;
  if (init != kNoInit && fs::is_regular_file(init, error)) {
    FRCNN_ASSIGN_OR_RETURN(const TensorFile file, ReadSafetensors(init));
    if (IsModelFile(file)) {
      FRCNN_ASSIGN_OR_RETURN(recipe.model, ConfigOf(file));
    }
  }
  return recipe;
}

absl::StatusOr<fs::path> ChooseFolder(const TrainJob& job,
                                      const TrainConfig& config,
                                      ProgressLine& progress) {
  if (!job.out.empty()) return job.out;
  std::error_code error;
  const std::string name =
      IsBuiltIn(job.data)
          ? "shapes"
          : fs::weakly_canonical(job.data.data, error).stem().string();
  std::string first_reason;
  for (int number = 1;; ++number) {
    fs::path path = fs::path("runs") /
                    (number == 1 ? name : absl::StrCat(name, "-", number));
    const absl::Status status = RunFolder::Inspect(path, config).status();
    if (absl::IsAlreadyExists(status)) {
      if (number == 1) first_reason = status.message();
      continue;
    }
    FRCNN_RETURN_IF_ERROR(status);
    if (number > 1)
      progress.Print(absl::StrCat(first_reason, ", so this one uses ",
                                  path.string(), "."));
    return path;
  }
}

struct Place {
  fs::path out;
  RunFolder::State state = RunFolder::State::kNew;
};

absl::StatusOr<Place> FindPlace(const TrainJob& job, const TrainConfig& config,
                                ProgressLine& progress) {
  FRCNN_ASSIGN_OR_RETURN(const fs::path out,
                         ChooseFolder(job, config, progress));
  const absl::StatusOr<RunFolder::State> state =
      RunFolder::Inspect(out, config);
  FRCNN_REQUIRE(state.ok(), state.status().message(), ". Choose another --out");
  return Place{out, *state};
}

std::string Workers(const TrainJob& job) {
  const std::string each =
      job.device ? job.device->name()
                 : absl::StrCat(ThreadCount(),
                                ThreadCount() == 1 ? " thread" : " threads");
  return job.group->size() == 1 ? each
                                : absl::StrCat(each, " in each of ",
                                               job.group->size(), " processes");
}

absl::Status LoadInitialWeights(const TrainJob& job, const TrainConfig& config,
                                ProgressLine& progress, Model& model) {
  const ProfiledPart profiled("reading weights");
  if (config.init() == kNoInit) return absl::OkStatus();
  HubOptions hub = job.hub;
  hub.on_progress = [&](int64_t bytes, int64_t total) {
    progress.Update("downloading MiB", bytes >> 20, total >> 20);
  };
  FRCNN_ASSIGN_OR_RETURN(const TensorFile file,
                         FetchWeights(config.init(), hub));
  return WithContext(InitializeFrom(file, config.seed(), model),
                     absl::StrCat(config.init(), " does not fit this model"));
}

// Gives `data` the proposals that `job` names.
absl::Status LoadProposals(const TrainJob& job, TrainingData& data) {
  FRCNN_REQUIRE(!job.proposals.empty() || job.val_proposals.empty(),
                "--val_proposals needs --proposals");
  if (job.proposals.empty()) return absl::OkStatus();
  if (!job.val_proposals.empty())
    FRCNN_RETURN_IF_ERROR(AttachProposals(job.val_proposals, {&data.val}));
  if (!job.val_proposals.empty() || !job.overrides.validation().enabled())
    return AttachProposals(job.proposals, {&data.train});
  const absl::Status status =
      AttachProposals(job.proposals, {&data.train, &data.val});
  if (status.ok()) return absl::OkStatus();
  // If the file serves training alone, the fault lies with validation.
  FRCNN_RETURN_IF_ERROR(AttachProposals(job.proposals, {&data.train}));
  return absl::InvalidArgumentError(absl::StrCat(
      status.message(), " (--val_proposals gives validation its own file)"));
}

absl::StatusOr<TrainConfig> Configure(const TrainJob& job, const Recipe& recipe,
                                      TrainingData& data) {
  FRCNN_RETURN_IF_ERROR(LoadProposals(job, data));
  FRCNN_ASSIGN_OR_RETURN(TrainConfig config, ResolveConfig(recipe, data));
  if (config.model().has_rpn()) return config;
  FRCNN_REQUIRE(!job.proposals.empty(),
                "a model with no RPN needs --proposals=FILE, which `eval "
                "--save_results` writes for an RPN");
  FRCNN_ASSIGN_OR_RETURN(const int removed,
                         FitToProposals(data.train, *config.mutable_model()));
  if (removed > 0)
    data.notes.push_back(absl::StrCat("Left out ", removed,
                                      " images that have nothing to sample"));
  return config;
}

// Shows a running mean of the loss, and each validation.
class StepPrinter {
 public:
  explicit StepPrinter(ProgressLine& progress) : progress_(progress) {}

  void ShowStep(const StepReport& report) {
    const double weight = 1.0 / std::min(++count_, int64_t{50});
    loss_ = std::lerp(loss_, report.loss, weight);
    seconds_ = std::lerp(seconds_, report.seconds, weight);
    step_ = report.step;
    steps_ = report.steps;
    if (step_ == steps_) count_ = 0;
    if (!report.scores) {
      return progress_.Update(
          "step", step_, steps_,
          absl::StrFormat("loss %.3f  lr %.2g  %.1f images/s", loss_,
                          report.learning_rate, report.images / seconds_));
    }
    std::string line = absl::StrFormat("step %d/%d  loss %.3f  validation",
                                       step_, steps_, loss_);
    for (const auto& [name, value] : report.scores->headline)
      absl::StrAppendFormat(&line, "  %s %.3f", name, value);
    progress_.Print(line);
  }

  void ShowImages(std::string_view work, int64_t done, int64_t total) {
    if (count_ == 0) return progress_.Update(work, done, total);
    // Between steps, the run's own ETA stays on show.
    progress_.Update("step", step_, steps_,
                     absl::StrCat(work, " ", done, "/", total));
  }

 private:
  ProgressLine& progress_;
  // Steps seen in this stage.
  int64_t count_ = 0;
  int64_t step_ = 0;
  int64_t steps_ = 0;
  double loss_ = 0;
  double seconds_ = 0;
};

}  // namespace

absl::Status RunTrainJob(const TrainJob& job, ProgressLine& progress) {
  FRCNN_REQUIRE(job.checkpoint_every >= 0,
                "--checkpoint_every must not be negative");
  const auto start = std::chrono::steady_clock::now();
  FRCNN_ASSIGN_OR_RETURN(TrainingData data, LoadForTraining(job.data));
  FRCNN_ASSIGN_OR_RETURN(const Recipe recipe, ChooseRecipe(job, data));
  FRCNN_ASSIGN_OR_RETURN(const TrainConfig config,
                         Configure(job, recipe, data));
  const bool alternating = config.has_alternating();
  FRCNN_ASSIGN_OR_RETURN(
      Model model,
      BuildModel(alternating ? AlternatingStart(config) : config.model()));
  for (const std::string& note : data.notes) progress.Print(note);

  ProcessGroup& group = *job.group;
  Place place;
  if (group.leads()) {
    FRCNN_ASSIGN_OR_RETURN(place, FindPlace(job, config, progress));
  }
  const std::string final_model = place.out / RunFolder::kFinalModel;
  if (group.Any(place.state == RunFolder::State::kFinished)) {
    progress.Print(
        absl::StrCat("This run is finished. Its model is ", final_model));
    return absl::OkStatus();
  }
  if (group.leads() && (place.state == RunFolder::State::kNew || alternating))
    FRCNN_RETURN_IF_ERROR(LoadInitialWeights(job, config, progress, model));

  progress.Print(absl::StrFormat(
      "Training %s from %s: %d steps of %d images at size %d, on %s, in %s",
      recipe.model ? "the model" : recipe.preset,
      config.init() == kNoInit ? "scratch" : config.init(), config.steps(),
      config.batch(), config.model().preprocess().short_side(), Workers(job),
      place.out.string()));
  if (config.batch() < group.size()) {
    progress.Print(absl::StrFormat(
        "A batch of %d leaves %d of the processes without an image; raise "
        "--batch to use them.",
        config.batch(), group.size() - config.batch()));
  }
  StepPrinter printer(progress);
  const RunOptions options = {
      .out = place.out,
      .device = job.device,
      .group = &group,
      .checkpoint_every = job.checkpoint_every,
      .stop = job.watch_for_stop ? job.watch_for_stop() : nullptr,
      .on_note = [&](std::string_view note) { progress.Print(note); },
      .on_step = [&](const StepReport& report) { printer.ShowStep(report); },
      .on_images = std::bind_front(&StepPrinter::ShowImages, &printer)};
  FRCNN_ASSIGN_OR_RETURN(
      const std::optional<Evaluation> scores,
      (alternating ? TrainAlternating : Train)(config, data, options, model));
  if (scores) progress.Print(absl::StrCat("\n", scores->table, "\n"));
  const std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  progress.Print(absl::StrCat("Done in ", FormatSeconds(elapsed.count()),
                              ". The model is ", final_model,
                              ", and its report ",
                              (place.out / RunFolder::kReport).string()));
  return absl::OkStatus();
}

}  // namespace frcnn
