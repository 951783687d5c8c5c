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
#include "frcnn/models/config_text.h"
#include "frcnn/models/labels.h"
#include "frcnn/models/model_file.h"
#include "frcnn/sampling/loader.h"
#include "frcnn/sampling/prefetcher.h"
#include "frcnn/trainer/checkpoint.h"
#include "frcnn/trainer/evaluate.h"
#include "frcnn/trainer/parallel/batch_share.h"
#include "frcnn/trainer/parallel/detect_together.h"
#include "frcnn/trainer/parallel/replicas.h"
#include "frcnn/trainer/run_folder.h"
#include "frcnn/trainer/run_log.h"
#include "frcnn/trainer/solver.h"
#include "frcnn/trainer/stepper.h"

namespace frcnn {

namespace {

using Clock = std::chrono::steady_clock;

double SecondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

absl::Status Diverged(const StepReport& report,
                      std::span<const std::string> images) {
  const auto term = std::ranges::find_if(
      report.terms, [](const auto& t) { return !std::isfinite(t.second); });
  return absl::AbortedError(absl::StrFormat(
      "training diverged at step %d: %s is not finite, at the learning rate "
      "%.3g, on %s. That update was not made, and the checkpoints are intact. "
      "Try a lower --lr",
      report.step,
      term == report.terms.end() ? "the gradient" : "the loss " + term->first,
      report.learning_rate, absl::StrJoin(images, ", ")));
}

absl::Status OutOfMemory(const TrainConfig& config, const RunOptions& options,
                         int at_once) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "out of memory", options.device ? " on " + options.device->name() : "",
      " with a batch of ", config.batch(), " (", at_once, " at once) at size ",
      config.model().preprocess().short_side(),
      ". The checkpoints are intact. ",
      at_once > 1 ? absl::StrCat("--set='images_per_pass: ", at_once / 2,
                                 "' goes on with the same result")
                  : "Start a run with a lower --size"));
}

absl::StatusOr<Loader> MakeLoader(const TrainConfig& config,
                                  const TrainingData& data,
                                  const Model& model) {
  return Loader::ForTraining(data.train, model.config().preprocess(),
                             {.batch_size = config.batch(),
                              .seed = config.seed(),
                              .proposals = !model.config().has_rpn(),
                              .device = model.device(),
                              .labels = LabelsOf(model.config())});
}

absl::StatusOr<BatchShare> ChooseShare(const TrainConfig& config,
                                       const RunOptions& options,
                                       const Loader& loader) {
  int at_once = config.images_per_pass();
  if (at_once == 0 && !options.device) {
    // More at once is no faster on a CPU.
    constexpr int64_t kPixelsPerPass = 4'000'000;
    FRCNN_ASSIGN_OR_RETURN(const Minibatch one, loader.Load(0, 0, 1));
    at_once = std::max<int64_t>(1, 3 * kPixelsPerPass / one.images.size());
  }
  return BatchShare::Of(config.batch(), at_once, options.group->rank(),
                        options.group->size());
}

class Run {
 public:
  // Only the leader has a `folder`, and so a log.
  Run(const TrainConfig& config, const TrainingData& data,
      const RunOptions& options, const BatchShare& share, Model& model,
      Replicas& replicas, RunFolder* folder)
      : config_(config),
        data_(data),
        options_(options),
        share_(share),
        group_(*options.group),
        model_(model),
        folder_(folder),
        solver_(config.solver(), model.parameters()),
        stepper_(model, solver_, replicas, share.split) {}

  absl::StatusOr<std::optional<Evaluation>> Finish(const Loader& loader) {
    absl::Status outcome;
    try {
      outcome = TakeAllSteps(loader);
    } catch (const std::bad_alloc&) {
      outcome = OutOfMemory(config_, options_, share_.Part(0).second);
    }
    if (log_) outcome.Update(log_->End(outcome));
    FRCNN_RETURN_IF_ERROR(outcome);
    if (folder_) FRCNN_RETURN_IF_ERROR(SaveResults());
    group_.Wait();
    return scores_;
  }

 private:
  absl::Status TakeAllSteps(const Loader& loader) {
    FRCNN_RETURN_IF_ERROR(Start());
    const auto load_part = [&](int64_t index) {
      const auto [first, count] = share_.Part(index % share_.passes);
      return loader.Load(index / share_.passes, first, count);
    };
    PrefetchOptions prefetch = PrefetchForThreads();
    if (options_.device) {
      // The cores have little else to do, and a device is hard to keep fed.
      prefetch.threads = std::clamp(ThreadCount() - 1, 1, 8);
      prefetch.capacity = prefetch.threads + 1;
    }
    prefetch.capacity += share_.passes - 1;
    Prefetcher parts(load_part, progress_.step * share_.passes,
                     config_.steps() * share_.passes, prefetch);

    while (progress_.step < config_.steps()) {
      FRCNN_ASSIGN_OR_RETURN(StepReport report, Step(parts));
      WatchAnchors(report);
      if (log_) log_->AddStep(report);
      FRCNN_RETURN_IF_ERROR(ValidateIfDue());
      report.scores = scores_;
      if (log_) FRCNN_RETURN_IF_ERROR(log_->Flush());
      options_.on_step(report);
      if (progress_.step < config_.steps() &&
          group_.Any(options_.stop && *options_.stop))
        return Stop();
      if (CheckpointIsDue()) FRCNN_RETURN_IF_ERROR(SaveCheckpoint());
    }
    // A run that resumes after its last step has yet to write its scores.
    return config_.validation().enabled() && !scores_ ? Validate()
                                                      : absl::OkStatus();
  }

  // Puts every process where the leader's newest good checkpoint was.
  absl::Status Start() {
    if (folder_) {
      FRCNN_RETURN_IF_ERROR(Resume());
      FRCNN_ASSIGN_OR_RETURN(RunLog log, RunLog::Open(options_.out, config_,
                                                      data_, progress_.step));
      log_ = std::make_unique<RunLog>(std::move(log));
    }
    group_.Broadcast(std::as_writable_bytes(std::span(&progress_, 1)));
    FRCNN_RETURN_IF_ERROR(CopyFromLeader(group_, model_.parameters()));
    if (progress_.step > 0)
      FRCNN_RETURN_IF_ERROR(CopyFromLeader(group_, solver_.means()));
    return ValidateIfDue();
  }

  absl::Status Resume() {
    absl::Status failure;
    for (const int64_t step : folder_->CheckpointSteps()) {
      const absl::StatusOr<RunProgress> progress =
          ReadCheckpoint(folder_->CheckpointPath(step), model_, solver_);
      if (progress.ok()) {
        progress_ = *progress;
        options_.on_note(
            absl::StrCat("Resuming after step ", progress_.step, "."));
        return absl::OkStatus();
      }
      failure = progress.status();
      // An older checkpoint would do, but going on would overwrite this one.
      if (absl::IsUnimplemented(failure)) return failure;
      options_.on_note(absl::StrCat("Skipping ", failure.message()));
    }
    return WithContext(
        failure, "no checkpoint can be read (remove them to start again)");
  }

  absl::StatusOr<StepReport> Step(Prefetcher& prefetcher) {
    const Clock::time_point start = Clock::now();
    std::vector<Minibatch> parts(share_.passes);
    for (Minibatch& part : parts) {
      FRCNN_ASSIGN_OR_RETURN(part, NamingMemory(prefetcher.Next()));
    }
    StepReport report = {
        .step = progress_.step + 1,
        .steps = config_.steps(),
        .images = config_.batch(),
        .learning_rate =
            LearningRate(config_.solver(), progress_.step, config_.steps())};
    FRCNN_ASSIGN_OR_RETURN(const StepResult result,
                           NamingMemory(stepper_.Take(parts, progress_.step,
                                                      report.learning_rate)));
    report.terms = result.terms;
    for (const auto& [name, value] : report.terms) report.loss += value;
    report.gradient_norm = result.gradient_norm;
    report.replayed = result.replayed;
    if (!std::isfinite(report.gradient_norm))
      return Diverged(report, ImageNames(parts));
    ++progress_.step;
    scores_.reset();
    report.seconds = SecondsSince(start);
    return report;
  }

  // Loading threads and a device's libraries return what others throw.
  template <typename T>
  absl::StatusOr<T> NamingMemory(absl::StatusOr<T> result) const {
    if (!absl::IsResourceExhausted(result.status())) return result;
    return OutOfMemory(config_, options_, share_.Part(0).second);
  }

  // Those of each process that has any.
  std::vector<std::string> ImageNames(std::span<const Minibatch> parts) {
    std::vector<std::string_view> own;
    for (const Minibatch& part : parts) {
      for (const ImageSource& source : part.sources) own.push_back(source.name);
    }
    std::vector<std::string> all =
        group_.Exchange(share_.idle ? "" : absl::StrJoin(own, ", "));
    std::erase(all, "");
    return all;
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

  absl::Status Stop() {
    if (folder_) FRCNN_RETURN_IF_ERROR(SaveCheckpoint());
    group_.Wait();
    return absl::CancelledError(
        absl::StrCat("stopped after step ", progress_.step,
                     "; run the same command to go on"));
  }

  absl::Status ValidateIfDue() {
    const bool due = config_.validation().enabled() &&
                     progress_.validated < progress_.step &&
                     (progress_.step == config_.steps() ||
                      progress_.step % config_.validation().every() == 0);
    return due ? Validate() : absl::OkStatus();
  }

  absl::Status Validate() {
    const auto on_image = [&](int64_t done) {
      options_.on_images("validating", done, data_.val.images_size());
    };
    const absl::StatusOr<Detections> found = NamingMemory(
        DetectTogether(group_, model_, data_.val, on_image, options_.stop));
    if (absl::IsCancelled(found.status())) return Stop();
    FRCNN_RETURN_IF_ERROR(found.status());
    FRCNN_ASSIGN_OR_RETURN(Evaluation scores,
                           Evaluate(model_, data_.val, *found));
    NoteImagesLeftOut(data_.val_images_left_out, scores);
    scores_ = scores;
    progress_.validated = progress_.step;
    if (!folder_) return absl::OkStatus();
    if (const double score = scores.headline[0].second;
        score >= progress_.best_score) {
      progress_.best_score = score;
      FRCNN_RETURN_IF_ERROR(
          SaveModel(options_.out / RunFolder::kBestModel, model_));
    }
    return log_->AddScores(scores, *found);
  }

  bool CheckpointIsDue() const {
    if (!folder_) return false;
    if (progress_.step == config_.steps()) return true;
    if (options_.checkpoint_every > 0)
      return progress_.step % options_.checkpoint_every == 0;
    return SecondsSince(last_save_) > std::max(60.0, 50 * save_seconds_);
  }

  absl::Status SaveCheckpoint() {
    const Clock::time_point start = Clock::now();
    // A step's line is never written again once a checkpoint has the step.
    FRCNN_RETURN_IF_ERROR(log_->Flush());
    if (const absl::Status status =
            WriteCheckpoint(folder_->CheckpointPath(progress_.step), model_,
                            solver_, progress_);
        !status.ok()) {
      return {status.code(),
              absl::StrCat(status.message(),
                           ". Once that is mended, the same command goes on "
                           "from the last checkpoint")};
    }
    folder_->RemoveOldCheckpoints(progress_.step);
    save_seconds_ = SecondsSince(start);
    last_save_ = Clock::now();
    return absl::OkStatus();
  }

  absl::Status SaveResults() {
    if (scores_) {
      FRCNN_RETURN_IF_ERROR(
          WriteFile(options_.out / RunFolder::kScores, scores_->json));
    }
    return SaveModel(options_.out / RunFolder::kFinalModel, model_);
  }

  const TrainConfig& config_;
  const TrainingData& data_;
  const RunOptions& options_;
  const BatchShare share_;
  ProcessGroup& group_;
  Model& model_;
  RunFolder* folder_;
  std::unique_ptr<RunLog> log_;
  Solver solver_;
  Stepper stepper_;
  RunProgress progress_;
  // Of the present weights, if they have been validated.
  std::optional<Evaluation> scores_;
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
  FRCNN_REQUIRE(config.images_per_pass() >= 0,
                "images_per_pass must not be negative");
  FRCNN_REQUIRE(config.validation().every() > 0,
                "validation.every must be positive");
  FRCNN_RETURN_IF_ERROR(CheckSolverConfig(config.solver()));
  FRCNN_ASSIGN_OR_RETURN(const Loader loader, MakeLoader(config, data, model));
  FRCNN_ASSIGN_OR_RETURN(Minibatch batch, loader.Load(0, 0, 1));
  model.parameters().Initialize(config.seed());
  // A blank corner is enough, and quick.
  constexpr int kSide = 64;
  Shape corner = batch.images.shape();
  corner.end()[-3] = corner.end()[-2] = kSide;
  batch.images = Tensor::Zeros(corner);
  batch.image_sizes = Tensor::Full<int32_t>({1, 2}, kSide);
  if (batch.proposals.boxes.defined())
    batch.proposals = {.boxes =
                           Tensor::Of<float>({1, 1, 4}, {0, 0, kSide, kSide})};
  batch = batch.To(model.device());
  Objective objective;
  FRCNN_RETURN_IF_ERROR(model.AddLosses(batch, objective));
  return model.Detect(batch).status();
}

absl::StatusOr<std::unique_ptr<RunFolder>> OpenAsLeader(
    const TrainConfig& config, const RunOptions& options) {
  const std::string own = ToText(config);
  FRCNN_REQUIRE(!options.group->Any(options.group->FromLeader(own) != own),
                "the processes differ in their settings, or in the data that "
                "they see");
  if (!options.group->leads()) return nullptr;
  return RunFolder::Open(options.out, config);
}

absl::StatusOr<std::optional<Evaluation>> Train(const TrainConfig& config,
                                                const TrainingData& data,
                                                const RunOptions& options,
                                                Model& model) {
  FRCNN_REQUIRE(!config.has_alternating(),
                "TrainAlternating runs these settings");
  BatchShare share;
  try {
    model.parameters().MoveTo(options.device);
    FRCNN_RETURN_IF_ERROR(TrySettings(config, data, model));
    FRCNN_ASSIGN_OR_RETURN(const Loader loader,
                           MakeLoader(config, data, model));
    FRCNN_ASSIGN_OR_RETURN(share, ChooseShare(config, options, loader));
    FRCNN_ASSIGN_OR_RETURN(const std::unique_ptr<RunFolder> folder,
                           OpenAsLeader(config, options));
    FRCNN_ASSIGN_OR_RETURN(
        Replicas replicas,
        Replicas::Join(*options.group, model.parameters(), share.idle));
    return Run(config, data, options, share, model, replicas, folder.get())
        .Finish(loader);
  } catch (const std::bad_alloc&) {
    return OutOfMemory(config, options, share.Part(0).second);
  }
}

}  // namespace frcnn
