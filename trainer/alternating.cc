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
#include "frcnn/trainer/proposals.h"
#include "frcnn/trainer/run_folder.h"

namespace frcnn {

namespace {

namespace fs = std::filesystem;

using Values = std::map<std::string, Tensor>;

// `values`, with those of `model`'s parameters whose names start with `prefix`
// in their place.
Values With(Values values, const Model& model, std::string_view prefix) {
  for (const Parameter& parameter : model.parameters()) {
    if (parameter.spec.name.starts_with(prefix))
      values[parameter.spec.name] = parameter.value;
  }
  return values;
}

absl::StatusOr<Model> Assemble(const ModelConfig& config,
                               const Values& values) {
  FRCNN_ASSIGN_OR_RETURN(Model model, BuildModel(config));
  for (Parameter& parameter : model.parameters())
    parameter.value = values.at(parameter.spec.name).Clone();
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
                               const Model* proposer = nullptr) const {
    RunOptions options = options_;
    options.out = Folder(stage);
    std::error_code error;
    if (fs::exists(options.out / RunFolder::kFinalModel, error))
      return LoadModel(options.out / RunFolder::kFinalModel);

    TrainConfig config = StageConfig(config_, stage);
    options.on_note(absl::StrCat("Stage ", stage,
                                 " of 4: ", proposer ? "Fast R-CNN" : "the RPN",
                                 stage > 2 ? ", on a frozen body" : "",
                                 ", for ", config.steps(), " steps."));
    TrainingData data = {.train = data_.train};
    if (proposer) {
      // Proposing again gives the same boxes, so a resumed run needs no file of
      // them.
      FRCNN_ASSIGN_OR_RETURN(
          const Detections proposals,
          DetectAll(*proposer, data.train, Progress("proposing", data.train)));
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

  std::function<void(int64_t)> Progress(std::string_view work,
                                        const roidb::Roidb& roidb) const {
    return [this, work, &roidb](int64_t done) {
      options_.on_images(work, done, roidb.images_size());
    };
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

// Steps 1 and 2. Returns the values that 3 and 4 start from.
absl::StatusOr<Values> TrainSharedBody(const Stages& stages,
                                       const Values& initial) {
  FRCNN_ASSIGN_OR_RETURN(const Model proposer, stages.Finish(1, initial));
  FRCNN_ASSIGN_OR_RETURN(const Model detector,
                         stages.Finish(2, initial, &proposer));
  return With(With(initial, detector, "backbone."), detector, kTrunkPrefix);
}

absl::StatusOr<Model> TrainAll(const Stages& stages, const Model& initial) {
  FRCNN_ASSIGN_OR_RETURN(const Values shared,
                         TrainSharedBody(stages, With({}, initial, "")));
  FRCNN_ASSIGN_OR_RETURN(const Model proposer, stages.Finish(3, shared));
  FRCNN_ASSIGN_OR_RETURN(const Model detector,
                         stages.Finish(4, shared, &proposer));
  ModelConfig joined = initial.config();
  *joined.mutable_box_head() = detector.config().box_head();
  return Assemble(joined, With(With({}, proposer, ""), detector, ""));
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
                         RunFolder::Open(options.out, config));

  const Stages stages(config, data, options);
  FRCNN_ASSIGN_OR_RETURN(const Model model, TrainAll(stages, initial));
  FRCNN_ASSIGN_OR_RETURN(const std::string metrics, stages.Metrics());
  FRCNN_RETURN_IF_ERROR(WriteFile(options.out / RunFolder::kMetrics, metrics));
  FRCNN_ASSIGN_OR_RETURN(const TensorFile file, ToFile(model));
  std::optional<Evaluation> evaluation;
  if (config.validation().enabled()) {
    FRCNN_ASSIGN_OR_RETURN(
        const Detections found,
        DetectAll(model, data.val, stages.Progress("validating", data.val)));
    FRCNN_ASSIGN_OR_RETURN(evaluation, Evaluate(model, data.val, found));
    FRCNN_RETURN_IF_ERROR(
        WriteFile(options.out / RunFolder::kScores, evaluation->json));
    FRCNN_RETURN_IF_ERROR(
        WriteSafetensors(options.out / RunFolder::kBestModel, file));
  }
  FRCNN_RETURN_IF_ERROR(
      WriteSafetensors(options.out / RunFolder::kFinalModel, file));
  return evaluation;
} catch (const std::bad_alloc&) {
  return absl::ResourceExhaustedError("out of memory between two stages");
}

}  // namespace frcnn
