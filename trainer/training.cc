#include "frcnn/trainer/training.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/models/model_file.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/sampling/prefetcher.h"
#include "frcnn/trainer/checkpoint.h"
#include "frcnn/trainer/evaluate.h"
#include "frcnn/trainer/run_folder.h"
#include "frcnn/trainer/solver.h"
#include "frcnn/trainer/stepper.h"

namespace frcnn {

namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string MetricsLine(const StepReport& report) {
  std::string line =
      absl::StrFormat(R"({"step": %d, "loss": %.7g)", report.step, report.loss);
  const auto add = [&](std::string_view name, double value) {
    absl::StrAppendFormat(&line, R"(, "%s": %.7g)", name, value);
  };
  for (const auto& [name, value] : report.terms) add(name, value);
  add("lr", report.learning_rate);
  add("gradient_norm", report.gradient_norm);
  add("seconds", report.seconds);
  if (report.scores) {
    for (const auto& [name, value] : report.scores->headline)
      add("val_" + name, value);
  }
  return line + "}";
}

absl::Status Diverged(const StepReport& report,
                      std::span<const Minibatch> parts) {
  const auto term = std::ranges::find_if(
      report.terms, [](const auto& t) { return !std::isfinite(t.second); });
  std::vector<std::string_view> images;
  for (const Minibatch& part : parts) {
    for (const ImageSource& source : part.sources)
      images.push_back(source.name);
  }
  return absl::AbortedError(absl::StrFormat(
      "training diverged at step %d: %s is not finite, at the learning rate "
      "%.3g, on %s. That update was not made, and "
      "the checkpoints are intact. Try a lower --lr",
      report.step,
      term == report.terms.end() ? "the gradient" : "the loss " + term->first,
      report.learning_rate, absl::StrJoin(images, ", ")));
}

absl::StatusOr<Loader> MakeLoader(const TrainConfig& config,
                                  const TrainingData& data,
                                  const Model& model) {
  return Loader::ForTraining(data.train, model.config().preprocess(),
                             {.batch_size = config.batch(),
                              .seed = config.seed(),
                              .proposals = !model.config().has_rpn(),
                              .device = model.device()});
}

class Run {
 public:
  Run(const TrainConfig& config, const TrainingData& data,
      const RunOptions& options, Model& model, RunFolder& folder)
      : config_(config),
        data_(data),
        options_(options),
        model_(model),
        folder_(folder),
        solver_(config.solver(), model.parameters()),
        stepper_(model, solver_) {}

  absl::StatusOr<std::optional<Evaluation>> Finish(const Loader& loader) {
    FRCNN_RETURN_IF_ERROR(Resume());
    FRCNN_RETURN_IF_ERROR(folder_.StartMetrics(progress_.step));
    const int64_t passes = CeilDiv(config_.batch(), config_.images_per_pass());
    const auto load_part = [&](int64_t index) {
      const int first = index % passes * config_.images_per_pass();
      return loader.Load(
          index / passes, first,
          std::min(config_.images_per_pass(), config_.batch() - first));
    };
    PrefetchOptions prefetch = PrefetchForThreads();
    prefetch.capacity += passes - 1;
    Prefetcher parts(load_part, progress_.step * passes,
                     config_.steps() * passes, prefetch);

    std::optional<Evaluation> scores;
    while (progress_.step < config_.steps()) {
      FRCNN_ASSIGN_OR_RETURN(StepReport report, Step(parts, passes));
      WatchAnchors(report);
      const bool last = progress_.step == config_.steps();
      if (config_.validation().enabled() &&
          (last || progress_.step % config_.validation().every() == 0)) {
        FRCNN_ASSIGN_OR_RETURN(scores, Validate());
        report.scores = scores;
      }
      FRCNN_RETURN_IF_ERROR(folder_.AppendMetrics(MetricsLine(report)));
      options_.on_step(report);
      const bool stopping = !last && options_.stop && *options_.stop;
      if (stopping || last || CheckpointIsDue())
        FRCNN_RETURN_IF_ERROR(SaveCheckpoint());
      if (stopping) {
        return absl::CancelledError(
            absl::StrCat("stopped after step ", progress_.step,
                         "; run the same command to go on"));
      }
    }
    if (config_.validation().enabled()) {
      if (!scores) {
        FRCNN_ASSIGN_OR_RETURN(scores, Validate());
      }
      FRCNN_RETURN_IF_ERROR(
          WriteFile(options_.out / RunFolder::kScores, scores->json));
    }
    FRCNN_RETURN_IF_ERROR(
        SaveModel(options_.out / RunFolder::kFinalModel, model_));
    return scores;
  }

 private:
  absl::Status Resume() {
    absl::Status failure;
    for (const int64_t step : folder_.CheckpointSteps()) {
      const absl::StatusOr<RunProgress> progress =
          ReadCheckpoint(folder_.CheckpointPath(step), model_, solver_);
      if (progress.ok()) {
        progress_ = *progress;
        options_.on_note(
            absl::StrCat("Resuming after step ", progress_.step, "."));
        return absl::OkStatus();
      }
      failure = progress.status();
      options_.on_note(absl::StrCat("Skipping ", failure.message()));
    }
    return WithContext(
        failure, "no checkpoint can be read (remove them to start again)");
  }

  absl::StatusOr<StepReport> Step(Prefetcher& prefetcher, int64_t passes) {
    const Clock::time_point start = Clock::now();
    std::vector<Minibatch> parts(passes);
    for (Minibatch& part : parts) {
      FRCNN_ASSIGN_OR_RETURN(part, prefetcher.Next());
    }
    StepReport report = {
        .step = progress_.step + 1,
        .steps = config_.steps(),
        .images = config_.batch(),
        .learning_rate =
            LearningRate(config_.solver(), progress_.step, config_.steps())};
    FRCNN_ASSIGN_OR_RETURN(
        const StepResult result,
        stepper_.Take(parts, progress_.step, report.learning_rate));
    report.terms = result.terms;
    for (const auto& [name, value] : report.terms) report.loss += value;
    report.gradient_norm = result.gradient_norm;
    if (!std::isfinite(report.gradient_norm)) return Diverged(report, parts);
    ++progress_.step;
    report.seconds = SecondsSince(start);
    return report;
  }

  // An objectness loss of exactly 0 means that no anchor was sampled.
  void WatchAnchors(const StepReport& report) {
    if (std::ranges::count(report.terms, std::pair<std::string, double>(
                                             "rpn_objectness", 0)) == 0)
      return;
    if (++steps_without_anchors_ == 10) {
      options_.on_note(
          "No anchor lies inside some batches' images, so the RPN learns "
          "nothing from them. Raise --size or rpn.targets.allowed_border, or "
          "set smaller rpn.anchors.");
    }
  }

  absl::StatusOr<Evaluation> Validate() {
    const auto on_image = [&](int64_t done) {
      options_.on_images("validating", done, data_.val.images_size());
    };
    FRCNN_ASSIGN_OR_RETURN(const Detections found,
                           DetectAll(model_, data_.val, on_image));
    FRCNN_ASSIGN_OR_RETURN(Evaluation scores,
                           Evaluate(model_, data_.val, found));
    if (const double score = scores.headline[0].second;
        score >= progress_.best_score) {
      progress_.best_score = score;
      FRCNN_RETURN_IF_ERROR(
          SaveModel(options_.out / RunFolder::kBestModel, model_));
    }
    return scores;
  }

  bool CheckpointIsDue() const {
    if (options_.checkpoint_every > 0)
      return progress_.step % options_.checkpoint_every == 0;
    return SecondsSince(last_save_) > std::max(60.0, 50 * save_seconds_);
  }

  absl::Status SaveCheckpoint() {
    const Clock::time_point start = Clock::now();
    FRCNN_RETURN_IF_ERROR(WriteCheckpoint(
        folder_.CheckpointPath(progress_.step), model_, solver_, progress_));
    folder_.RemoveOldCheckpoints(progress_.step);
    save_seconds_ = SecondsSince(start);
    last_save_ = Clock::now();
    return absl::OkStatus();
  }

  const TrainConfig& config_;
  const TrainingData& data_;
  const RunOptions& options_;
  Model& model_;
  RunFolder& folder_;
  Solver solver_;
  Stepper stepper_;
  RunProgress progress_;
  Clock::time_point last_save_ = Clock::now();
  double save_seconds_ = 0;
  int64_t steps_without_anchors_ = 0;
};

}  // namespace

absl::Status TrySettings(const TrainConfig& config, const TrainingData& data,
                         Model& model) {
  FRCNN_REQUIRE(config.steps() > 0 && config.steps() <= 1'000'000'000,
                "steps must be from 1 to 1000000000");
  FRCNN_REQUIRE(config.batch() > 0 && config.batch() <= 65536,
                "batch must be from 1 to 65536");
  FRCNN_REQUIRE(config.images_per_pass() > 0,
                "images_per_pass must be positive");
  FRCNN_REQUIRE(config.validation().every() > 0,
                "validation.every must be positive");
  FRCNN_RETURN_IF_ERROR(CheckSolverConfig(config.solver()));
  FRCNN_ASSIGN_OR_RETURN(const Loader loader, MakeLoader(config, data, model));
  FRCNN_ASSIGN_OR_RETURN(Minibatch batch, loader.Load(0, 0, 1));
  model.parameters().Initialize(config.seed());
  // A blank corner is enough, and quick.
  constexpr int kSide = 64;
  batch.images = Tensor::Zeros({1, kSide, kSide, 3});
  batch.image_sizes = Tensor::Full<int32_t>({1, 2}, kSide);
  if (batch.proposals.boxes.defined())
    batch.proposals = {.boxes =
                           Tensor::Of<float>({1, 1, 4}, {0, 0, kSide, kSide})};
  batch = batch.To(model.device());
  Objective objective;
  FRCNN_RETURN_IF_ERROR(model.AddLosses(batch, objective));
  return model.Detect(batch).status();
}

absl::StatusOr<std::optional<Evaluation>> Train(const TrainConfig& config,
                                                const TrainingData& data,
                                                const RunOptions& options,
                                                Model& model) try {
  FRCNN_REQUIRE(!config.has_alternating(),
                "TrainAlternating runs these settings");
  model.parameters().MoveTo(options.device);
  FRCNN_RETURN_IF_ERROR(TrySettings(config, data, model));
  FRCNN_ASSIGN_OR_RETURN(const Loader loader, MakeLoader(config, data, model));
  FRCNN_ASSIGN_OR_RETURN(const std::unique_ptr<RunFolder> folder,
                         RunFolder::Open(options.out, config));
  return Run(config, data, options, model, *folder).Finish(loader);
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "out of memory", options.device ? " on " + options.device->name() : "",
      " with a batch of ", config.batch(), ", ", config.images_per_pass(),
      " images a pass, at size ", model.config().preprocess().short_side(),
      "; lower --size, or --set='images_per_pass: 1'"));
}

}  // namespace frcnn
