#include "frcnn/trainer/recipe.h"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/data/shapes.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/models/presets.h"

namespace frcnn {

namespace {

// How a family of presets trains.
struct Schedule {
  // The second is merged over the first.
  std::string_view settings[2];
  // The length of a run, unless its images would then be fewer than
  // `least_images` or add up to more than `most_pixels`. It is never under
  // kLeastEpochs.
  double epochs;
  double least_images = 1000;
  double most_pixels = INFINITY;
  bool vary_scale = false;
};

constexpr double kLeastEpochs = 3;
// Large images may not cut a run below this many.
constexpr double kLeastWithinBudget = 1600;

// torchvision's reference recipe, which decays after 16 and 22 of its 26
// epochs.
constexpr std::string_view kReference = R"pb(
  batch: 2
  solver {
    sgd {}
    step_decay { at: [ 0.615, 0.846 ] }
  }
)pb";

constexpr std::string_view kQuick = R"pb(
  solver {
    adamw {}
    cosine_decay {}
    warmup_fraction: 0.05
    max_gradient_norm: 10
  }
)pb";

// py-faster-rcnn's. The epochs below are its iterations on VOC 2007's 5,011
// images.
constexpr std::string_view kOriginal = R"pb(
  batch: 2
  solver {
    sgd { weight_decay: 0.0005 }
    learning_rate: 0.001
    bias_rate_factor: 2
    warmup_fraction: 0
    step_decay { at: 0.75 }
  }
)pb";

// Detect-and-Track's. Its epochs are 13,000 steps on some 7,500 clips.
constexpr std::string_view kDetectAndTrack = R"pb(
  batch: 16
  solver {
    sgd {}
    learning_rate: 0.001
    bias_rate_factor: 2
    decay_biases: false
    max_warmup_steps: 500
    warmup_factor: 0.333
    step_decay { at: [ 0.769, 0.923 ] }
  }
)pb";

Schedule ScheduleOf(std::string_view preset) {
  // Each frame is in three clips, and much like its neighbours.
  if (preset.starts_with("tube_")) {
    return {.settings = {kQuick, "batch: 2"},
            .epochs = 4,
            .least_images = preset.ends_with("_tiny") ? 4000. : 2000.,
            .most_pixels = 5e8,
            .vary_scale = true};
  }
  if (preset.ends_with("_lite")) {
    return {.settings = {kQuick},
            .epochs = 30,
            .least_images = preset.starts_with("faster_") ? 3200. : 2400.,
            .most_pixels = 8e8,
            .vary_scale = true};
  }
  if (preset.ends_with("_tiny")) {
    return {.settings = {kQuick},
            .epochs = 6,
            .least_images = 6000,
            .most_pixels = 2e8,
            .vary_scale = true};
  }
  if (preset.ends_with("_3d"))
    return {.settings = {kDetectAndTrack}, .epochs = 28};
  if (preset == "keypoint_rcnn_r50_fpn") {
    return {.settings = {kReference,
                         "solver { step_decay { at: [0.783, 0.935] } }"},
            .epochs = 46};
  }
  if (preset.ends_with("_fpn")) return {.settings = {kReference}, .epochs = 26};
  if (preset.ends_with("_alternating"))
    return {.settings = {kOriginal, "alternating {}"}, .epochs = 96};
  if (preset.starts_with("rpn_"))
    return {.settings = {kOriginal, "batch: 1"}, .epochs = 16};
  if (preset.starts_with("fast_"))
    return {.settings = {kOriginal}, .epochs = 16};
  return {.settings = {kOriginal, "solver { step_decay { at: 0.714 } }"},
          .epochs = 28};
}

double MeanPixels(const roidb::Roidb& roidb, const PreprocessOptions& sizes) {
  double sum = 0;
  for (const roidb::Image& image : roidb.images()) {
    const auto [shorter, longer] =
        std::minmax<double>({1.0 * image.width(), 1.0 * image.height()});
    sum += shorter * longer *
           std::pow(std::min(sizes.short_side() / shorter,
                             sizes.max_long_side() / longer),
                    2);
  }
  return std::max(1.0, sum / roidb.images_size());
}

std::string DefaultInit(const ModelConfig& model) {
  if (model.has_vgg16() && model.vgg16().width() == 64)
    return "timm/vgg16.tv_in1k";
  if (!model.has_resnet() || model.resnet().width() != 64)
    return std::string(kNoInit);
  return absl::StrCat("timm/resnet", model.resnet().depth(), ".a1_in1k");
}

// Random layers are of no use frozen.
void Unfreeze(ModelConfig& model) {
  const auto unfreeze = [](auto* body) {
    if (!body->has_frozen_stages()) body->set_frozen_stages(0);
  };
  if (model.has_resnet()) unfreeze(model.mutable_resnet());
  if (model.has_vgg16()) unfreeze(model.mutable_vgg16());
  if (model.has_vgg_cnn_m()) unfreeze(model.mutable_vgg_cnn_m());
}

// Gives `model` the heads that there are labels for, from `preset`, unless it
// has declined them, and no others.
void FitHeads(const LabelKinds& labels, const ModelConfig& preset,
              ModelConfig& model) {
  if (!labels.masks && model.has_mask_head()) model.clear_masks();
  if (!labels.keypoints && model.has_keypoint_head()) model.clear_keypoints();
  if (!model.has_box_head()) return;
  if (labels.masks && preset.has_mask_head() &&
      model.masks_case() == ModelConfig::MASKS_NOT_SET)
    *model.mutable_mask_head() = preset.mask_head();
  if (labels.keypoints && preset.has_keypoint_head() &&
      model.keypoints_case() == ModelConfig::KEYPOINTS_NOT_SET)
    *model.mutable_keypoint_head() = preset.keypoint_head();
}

absl::Status CheckHeads(const TrainConfig& config, const roidb::Roidb& train,
                        const LabelKinds& labels) {
  const ModelConfig& model = config.model();
  const bool any_mask =
      std::ranges::any_of(train.images(), [](const roidb::Image& image) {
        return std::ranges::any_of(image.objects(), &roidb::Object::has_mask);
      });
  FRCNN_REQUIRE(any_mask || !model.has_mask_head(),
                "the model has a mask_head, but the data has no masks; leave "
                "out --preset to get one that suits it");
  FRCNN_REQUIRE(labels.keypoints || !model.has_keypoint_head(),
                "the model has a keypoint_head, but the data has no keypoints; "
                "leave out --preset to get one that suits it");
  FRCNN_REQUIRE(
      !config.has_alternating() ||
          !(model.has_mask_head() || model.has_keypoint_head() ||
            model.preprocess().frames() > 1),
      "alternating training is for boxes in images; use end_to_end {}");
  return absl::OkStatus();
}

double DefaultRate(const TrainConfig& config, bool fine_tuning) {
  if (!config.solver().has_adamw()) return 0.02 * config.batch() / 16;
  return (config.init() == kNoInit ? 1e-3
          : fine_tuning            ? 1e-4
                                   : 5e-4) *
         std::sqrt(config.batch() / 4.0);
}

void FitSchedule(const Schedule& schedule, const TrainingData& data,
                 bool fine_tuning, TrainConfig& config) {
  const PreprocessOptions& sizes = config.model().preprocess();
  const double pixels =
      MeanPixels(data.train, sizes) * std::max(sizes.frames(), 1);
  const int images = data.train.images_size();
  // A run on large images sees few of them, and needs the updates.
  if (!config.has_batch()) config.set_batch(pixels > 4e5 ? 2 : 4);
  if (!config.solver().has_learning_rate())
    config.mutable_solver()->set_learning_rate(
        DefaultRate(config, fine_tuning));
  if (!config.has_steps()) {
    const double wanted =
        std::max(schedule.epochs * images, schedule.least_images);
    const double seen = std::max(
        std::min(wanted,
                 std::max(schedule.most_pixels / pixels, kLeastWithinBudget)),
        kLeastEpochs * images);
    config.set_steps(10 * std::ceil(seen / config.batch() / 10));
  }

  if (!config.validation().has_every()) {
    // Detecting costs about a third of training, so this is under a tenth of
    // the run.
    const int64_t affordable =
        CeilDiv(int64_t{4} * data.val.images_size(), config.batch());
    config.mutable_validation()->set_every(
        std::max(CeilDiv(config.steps(), 5), affordable));
  }
}

}  // namespace

bool IsBuiltIn(const DatasetRequest& request) {
  std::error_code error;
  return request.data.empty() ||
         (BuiltInShapes(std::string(request.data)) &&
          !std::filesystem::exists(request.data, error));
}

std::string DefaultPreset(const DatasetRequest& request,
                          const TrainingData& data,
                          const TrainConfig& overrides) {
  const bool tiny = IsBuiltIn(request) &&
                    (overrides.init().empty() || overrides.init() == kNoInit);
  // Half a model, or one that trains by halves, is for boxes in images.
  const bool plain = overrides.model().has_no_rpn() ||
                     overrides.model().has_no_box_head() ||
                     overrides.has_alternating();
  const LabelKinds labels = plain ? LabelKinds() : FindLabelKinds(data.train);
  const char* family = labels.tracks                      ? "tube"
                       : labels.masks && labels.keypoints ? "mask_keypoint"
                       : labels.masks                     ? "mask"
                       : labels.keypoints                 ? "keypoint"
                                                          : "faster";
  return absl::StrCat(family, tiny ? "_rcnn_tiny" : "_rcnn_lite");
}

absl::StatusOr<TrainConfig> ResolveConfig(const Recipe& recipe,
                                          const TrainingData& data) {
  FRCNN_REQUIRE(data.train.images_size() > 0,
                "there are no images to train on");
  const Schedule schedule = ScheduleOf(recipe.preset);
  TrainConfig config;
  config.mutable_end_to_end();
  for (const std::string_view text : schedule.settings)
    FRCNN_RETURN_IF_ERROR(OverrideWithText(text, config));
  ModelConfig& model = *config.mutable_model();
  FRCNN_ASSIGN_OR_RETURN(const ModelConfig preset, ModelPreset(recipe.preset));
  model = recipe.model.value_or(preset);
  const LabelKinds labels = FindLabelKinds(data.train);
  if (recipe.model || recipe.preset.starts_with("tube_"))
    FitHeads(labels, preset, model);
  MakeRoomForObjects(data.train, model);
  if (recipe.overrides.model().preprocess().has_short_side()) {
    // These follow from it.
    model.mutable_preprocess()->clear_train_short_sides();
    model.mutable_preprocess()->clear_max_long_side();
  }
  Override(recipe.overrides, config);
  FRCNN_REQUIRE(!config.has_batch() || config.batch() > 0,
                "batch must be positive");
  FRCNN_REQUIRE(model.preprocess().short_side() > 0,
                "the size must be positive");
  FRCNN_RETURN_IF_ERROR(CheckHeads(config, data.train, labels));

  FitToData(data.train, schedule.vary_scale, model);
  if (!config.has_init()) config.set_init(DefaultInit(model));
  if (config.init() == kNoInit) Unfreeze(model);
  FitSchedule(schedule, data, recipe.model.has_value(), config);
  config.mutable_data()->set_train(Fingerprint(data.train));
  config.mutable_data()->set_val(Fingerprint(data.val));
  FillDefaults(config);
  return config;
}

}  // namespace frcnn
