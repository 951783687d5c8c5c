#include "frcnn/trainer/alternating.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/str_split.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/proposals.h"
#include "frcnn/models/builder.h"
#include "frcnn/models/model_file.h"
#include "frcnn/models/trunk.h"
#include "frcnn/trainer/parallel/detect_together.h"
#include "frcnn/trainer/parallel/replicas.h"
#include "frcnn/trainer/proposals.h"
#include "frcnn/trainer/run_folder.h"
#include "frcnn/trainer/run_log.h"

namespace frcnn {

namespace {

namespace fs = std::filesystem;

// On the host.
using Values = std::map<std::string, Tensor>;

// Puts in `values` those of `model`'s parameters whose names start with
// `prefix`.
absl::Status Collect(const Model& model, std::string_view prefix,
                     Values& values) {
  for (const Parameter& parameter : model.parameters()) {
    if (!parameter.spec.name.starts_with(prefix)) continue;
    FRCNN_ASSIGN_OR_RETURN(values[parameter.spec.name],
                           parameter.value.ToHost());
  }
  return absl::OkStatus();
}

absl::StatusOr<Model> Assemble(const ModelConfig& config,
                               const Values& values) {
  FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config));
  for (Parameter& parameter : model.parameters())
    parameter.value = values.at(parameter.spec.name).Clone();
  return model;
}

// Gives every process the model in the leader's file.
absl::StatusOr<Model> LoadFromLeader(ProcessGroup& group,
                                     const fs::path& path) {
  if (group.leads()) {
    FRCNN_ASSIGN_OR_RETURN(Model model, LoadModel(path));
    group.FromLeader(model.config().SerializeAsString());
    FRCNN_RETURN_IF_ERROR(CopyFromLeader(group, model.parameters()));
    return model;
  }
  ModelConfig config;
  FRCNN_REQUIRE(config.ParseFromString(group.FromLeader("")),
                "the leader sent no model");
  FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config));
  model.parameters().Initialize(0);
  FRCNN_RETURN_IF_ERROR(CopyFromLeader(group, model.parameters()));
  return model;
}

bool TrainsRpn(int stage) { return stage % 2 == 1; }

TrainConfig StageConfig(const TrainConfig& whole, int stage) {
  const AlternatingConfig& alternating = whole.alternating();
  TrainConfig config = whole;
  config.mutable_end_to_end();
  config.set_seed(whole.seed() + stage);
  const double share = TrainsRpn(stage) ? alternating.rpn_fraction()
                                        : 1 - alternating.rpn_fraction();
  config.set_steps(
      std::max<int64_t>(1, std::llround(share * whole.steps() / 2)));
  ModelConfig& model = *config.mutable_model();
  if (stage > 2) model.set_freeze_body(true);
  if (TrainsRpn(stage)) {
    config.set_batch(alternating.rpn_batch());
    model.mutable_no_box_head();
    model.mutable_rpn()->mutable_proposals()->set_test_pre_nms(0);
    model.mutable_rpn()->mutable_proposals()->set_test_post_nms(
        alternating.proposals());
  } else {
    model.mutable_no_rpn();
  }
  // Only the joined model is scored: Fast R-CNN on thousands of proposals is
  // slow.
  config.mutable_validation()->set_enabled(false);
  return config;
}

class Stages {
 public:
  Stages(const TrainConfig& config, const TrainingData& data,
         const RunOptions& options)
      : config_(config), data_(data), options_(options) {}

  // Trains what is left of `stage`, from 1, and returns its model. Fast R-CNN
  // needs a `proposer`.
  absl::StatusOr<Model> Finish(int stage, const Values& values,
                               Model* proposer = nullptr) const {
    RunOptions options = options_;
    options.out = Folder(stage);
    const fs::path result = options.out / RunFolder::kFinalModel;
    ProcessGroup& group = *options.group;
    std::error_code error;
    if (group.Any(group.leads() && fs::exists(result, error)))
      return LoadFromLeader(group, result);

    TrainConfig config = StageConfig(config_, stage);
    options.on_note(absl::StrCat("Stage ", stage,
                                 " of 4: ", proposer ? "Fast R-CNN" : "the RPN",
                                 stage > 2 ? ", on a frozen body" : "",
                                 ", for ", config.steps(), " steps."));
    TrainingData data = {.train = data_.train};
    if (proposer) {
      // Proposing again gives the same boxes, so a resumed run needs no file of
      // them.
      FRCNN_ASSIGN_OR_RETURN(const Detections proposals,
                             Detect("proposing", *proposer, data.train));
      for (int i = 0; i < data.train.images_size(); ++i)
        SetProposals(proposals[i], *data.train.mutable_images(i));
      FRCNN_RETURN_IF_ERROR(
          FitToProposals(data.train, *config.mutable_model()).status());
    }
    FRCNN_ASSIGN_OR_RETURN(Model model, Assemble(config.model(), values));
    FRCNN_RETURN_IF_ERROR(Train(config, data, options, model).status());
    return model;
  }

  // Every stage's lines, each with its "stage".
  absl::StatusOr<std::string> Metrics() const {
    std::string all;
    for (int stage = 1; stage <= 4; ++stage) {
      FRCNN_ASSIGN_OR_RETURN(const std::string text,
                             ReadFile(Folder(stage) / RunFolder::kMetrics));
      for (const std::string_view line :
           absl::StrSplit(text, '\n', absl::SkipEmpty())) {
        absl::StrAppend(&all, R"({"stage": )", stage, ", ", line.substr(1),
                        "\n");
      }
    }
    return all;
  }

  // Moves `model` to the run's device.
  absl::StatusOr<Detections> Detect(std::string_view work, Model& model,
                                    const roidb::Roidb& roidb) const {
    model.parameters().MoveTo(options_.device);
    absl::StatusOr<Detections> found = DetectTogether(
        *options_.group, model, roidb,
        [&](int64_t done) {
          options_.on_images(work, done, roidb.images_size());
        },
        options_.stop);
    if (!absl::IsCancelled(found.status())) return found;
    return absl::CancelledError(absl::StrCat(
        "stopped while ", work, "; run the same command to go on"));
  }

 private:
  fs::path Folder(int stage) const {
    return options_.out /
           absl::StrCat(RunFolder::kStagePrefix, stage,
                        TrainsRpn(stage) ? "-rpn" : "-fast_rcnn");
  }

  const TrainConfig& config_;
  const TrainingData& data_;
  const RunOptions& options_;
};

// Steps 1 and 2. Gives `values` the body and trunk that 3 and 4 start from.
absl::Status TrainSharedBody(const Stages& stages, Values& values) {
  FRCNN_ASSIGN_OR_RETURN(Model proposer, stages.Finish(1, values));
  FRCNN_ASSIGN_OR_RETURN(const Model detector,
                         stages.Finish(2, values, &proposer));
  FRCNN_RETURN_IF_ERROR(Collect(detector, "backbone.", values));
  return Collect(detector, kTrunkPrefix, values);
}

absl::StatusOr<Model> TrainAll(const Stages& stages, const Model& initial) {
  Values values;
  FRCNN_RETURN_IF_ERROR(Collect(initial, "", values));
  FRCNN_RETURN_IF_ERROR(TrainSharedBody(stages, values));
  FRCNN_ASSIGN_OR_RETURN(Model proposer, stages.Finish(3, values));
  FRCNN_ASSIGN_OR_RETURN(const Model detector,
                         stages.Finish(4, values, &proposer));
  ModelConfig joined = initial.config();
  *joined.mutable_box_head() = detector.config().box_head();
  FRCNN_RETURN_IF_ERROR(Collect(proposer, "", values));
  FRCNN_RETURN_IF_ERROR(Collect(detector, "", values));
  return Assemble(joined, values);
}

struct Validation {
  Detections found;
  std::optional<Evaluation> scores;
};

absl::Status SaveResults(const TrainConfig& config, const TrainingData& data,
                         const fs::path& out, const std::string& metrics,
                         const Model& model, const Validation& validation) {
  FRCNN_RETURN_IF_ERROR(WriteFile(out / RunFolder::kMetrics, metrics));
  FRCNN_ASSIGN_OR_RETURN(
      RunLog log,
      RunLog::Open(out, config, data, std::ranges::count(metrics, '\n')));
  if (const auto& [found, scores] = validation; scores) {
    FRCNN_RETURN_IF_ERROR(log.AddScores(*scores, found));
    FRCNN_RETURN_IF_ERROR(WriteFile(out / RunFolder::kScores, scores->json));
    FRCNN_RETURN_IF_ERROR(SaveModel(out / RunFolder::kBestModel, model));
  }
  FRCNN_RETURN_IF_ERROR(log.End(absl::OkStatus()));
  return SaveModel(out / RunFolder::kFinalModel, model);
}

}  // namespace

ModelConfig AlternatingStart(const TrainConfig& config) {
  ModelConfig model = config.model();
  if (model.box_head().has_class_statistics())
    model.mutable_box_head()->mutable_delta_weights();
  return model;
}

absl::StatusOr<std::optional<Evaluation>> TrainAlternating(
    const TrainConfig& config, const TrainingData& data,
    const RunOptions& options, Model& initial) try {
  const AlternatingConfig& alternating = config.alternating();
  FRCNN_REQUIRE(config.model().has_rpn() && config.model().has_box_head(),
                "alternating training needs both an rpn and a box_head");
  FRCNN_REQUIRE(
      alternating.rpn_fraction() > 0 && alternating.rpn_fraction() < 1,
      "alternating.rpn_fraction must be between 0 and 1");
  FRCNN_REQUIRE(alternating.rpn_batch() > 0 && alternating.proposals() > 0,
                "alternating.rpn_batch and proposals must be positive");
  FRCNN_RETURN_IF_ERROR(TrySettings(config, data, initial));
  FRCNN_ASSIGN_OR_RETURN(const std::unique_ptr<RunFolder> folder,
                         OpenAsLeader(config, options));

  const Stages stages(config, data, options);
  FRCNN_ASSIGN_OR_RETURN(Model model, TrainAll(stages, initial));
  Validation validation;
  if (config.validation().enabled()) {
    FRCNN_ASSIGN_OR_RETURN(validation.found,
                           stages.Detect("validating", model, data.val));
    FRCNN_ASSIGN_OR_RETURN(Evaluation scores,
                           Evaluate(model, data.val, validation.found));
    NoteImagesLeftOut(data.val_images_left_out, scores);
    validation.scores = std::move(scores);
  }
  if (folder) {
    FRCNN_ASSIGN_OR_RETURN(const std::string metrics, stages.Metrics());
    FRCNN_RETURN_IF_ERROR(
        SaveResults(config, data, options.out, metrics, model, validation));
  }
  options.group->Wait();
  return validation.scores;
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("out of memory between two stages");
}

}  // namespace frcnn
