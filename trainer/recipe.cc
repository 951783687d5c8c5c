#include "frcnn/trainer/recipe.h"

#include <algorithm>
#include <cmath>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/models/config_text.h"
#include "frcnn/models/fit_to_data.h"
#include "frcnn/models/presets.h"

namespace frcnn {

namespace {

// How a family of presets trains.
struct Schedule {
  std::string_view settings;
  // The length of a run, unless its images would then add up to more than
  // `most_pixels` or fewer than `least_images`. It is never under
  // `least_epochs`.
  double epochs;
  double least_epochs;
  double least_images;
  double most_pixels;
  bool vary_scale;
};

// torchvision's reference recipe: decays after 16 and 22 of 26 epochs.
constexpr Schedule kReference = {
    .settings = R"pb(batch: 2
                     solver {
                       sgd {}
                       step_decay { at: [ 0.615, 0.846 ] }
                     })pb",
    .epochs = 26,
    .least_epochs = 26,
    .least_images = 1000,
    .most_pixels = INFINITY,
    .vary_scale = false};

constexpr std::string_view kQuickSettings = R"pb(
  batch: 4
  solver {
    adamw {}
    cosine_decay {}
    warmup_fraction: 0.05
    max_gradient_norm: 10
  }
)pb";
constexpr Schedule kLite = {.settings = kQuickSettings,
                            .epochs = 30,
                            .least_epochs = 3,
                            .least_images = 3200,
                            .most_pixels = 1e9,
                            .vary_scale = true};
constexpr Schedule kTiny = {.settings = kQuickSettings,
                            .epochs = 8,
                            .least_epochs = 3,
                            .least_images = 8000,
                            .most_pixels = 2e8,
                            .vary_scale = true};

const Schedule& ScheduleOf(std::string_view preset) {
  return preset.ends_with("_lite")   ? kLite
         : preset.ends_with("_tiny") ? kTiny
                                     : kReference;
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
  if (model.resnet().width() != 64) return std::string(kNoInit);
  return absl::StrCat("timm/resnet", model.resnet().depth(), ".a1_in1k");
}

double DefaultRate(const TrainConfig& config) {
  if (!config.solver().has_adamw()) return 0.02 * config.batch() / 16;
  return (config.init() == kNoInit ? 1e-3 : 5e-4) *
         std::sqrt(config.batch() / 4.0);
}

void FitSchedule(const Schedule& schedule, const TrainingData& data,
                 TrainConfig& config) {
  const double pixels = MeanPixels(data.train, config.model().preprocess());
  const int images = data.train.images_size();
  if (!config.has_steps()) {
    const double wanted =
        std::max(schedule.epochs * images, schedule.least_images);
    const double seen =
        std::max(std::min(wanted, schedule.most_pixels / pixels),
                 schedule.least_epochs * images);
    config.set_steps(10 * std::ceil(seen / config.batch() / 10));
  }
  if (!config.solver().has_learning_rate())
    config.mutable_solver()->set_learning_rate(DefaultRate(config));
  if (!config.has_images_per_pass()) {
    // More at once is no faster on a CPU.
    constexpr double kPixelsPerPass = 4e6;
    const int64_t passes =
        CeilDiv(config.batch(), std::max(1.0, kPixelsPerPass / pixels));
    config.set_images_per_pass(CeilDiv(config.batch(), passes));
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

absl::StatusOr<TrainConfig> ResolveConfig(const Recipe& recipe,
                                          const TrainingData& data) {
  FRCNN_REQUIRE(data.train.images_size() > 0,
                "there are no images to train on");
  const Schedule& schedule = ScheduleOf(recipe.preset);
  TrainConfig config;
  FRCNN_RETURN_IF_ERROR(ParseText(schedule.settings, config));
  ModelConfig& model = *config.mutable_model();
  FRCNN_ASSIGN_OR_RETURN(model, ModelPreset(recipe.preset));
  if (recipe.model) model = *recipe.model;
  MakeRoomForObjects(data.train, model);
  if (recipe.overrides.model().preprocess().has_short_side()) {
    // These follow from it.
    model.mutable_preprocess()->clear_train_short_sides();
    model.mutable_preprocess()->clear_max_long_side();
  }
  Override(recipe.overrides, config);
  FRCNN_REQUIRE(config.batch() > 0, "batch must be positive");
  FRCNN_REQUIRE(model.preprocess().short_side() > 0,
                "the size must be positive");

  FitToData(data.train, schedule.vary_scale, model);
  if (!config.has_init()) config.set_init(DefaultInit(model));
  // Random layers are of no use frozen.
  if (config.init() == kNoInit && model.has_resnet() &&
      !model.resnet().has_frozen_stages()) {
    model.mutable_resnet()->set_frozen_stages(0);
  }
  FitSchedule(schedule, data, config);
  config.mutable_data()->set_train(Fingerprint(data.train));
  config.mutable_data()->set_val(Fingerprint(data.val));
  FillDefaults(config);
  return config;
}

}  // namespace frcnn
