#include "frcnn/models/resnet.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/functions.h"

namespace frcnn {

namespace {

struct Blueprint {
  int depth;
  std::array<int, 4> blocks;
  bool bottleneck;
};

constexpr Blueprint kBlueprints[] = {
    {18, {2, 2, 2, 2}, false},  {34, {3, 4, 6, 3}, false},
    {50, {3, 4, 6, 3}, true},   {101, {3, 4, 23, 3}, true},
    {152, {3, 8, 36, 3}, true},
};

struct Block {
  absl::StatusOr<Variable> Forward(const Variable& input, Tape* tape) const {
    Variable x = input;
    for (size_t i = 0; i + 1 < branch.size(); ++i) {
      FRCNN_ASSIGN_OR_RETURN(x, branch[i].Forward(x, tape, {.relu = true}));
    }
    Variable shortcut = input;
    if (projection) {
      FRCNN_ASSIGN_OR_RETURN(shortcut, projection->Forward(input, tape));
    }
    return branch.back().Forward(x, tape, {.addend = &shortcut, .relu = true});
  }

  std::vector<ConvLayer> branch;
  std::optional<ConvLayer> projection;
};

// What the layers of one block share.
struct BlockLayers {
  ConvLayer Make(const std::string& conv, const std::string& norm, Shape shape,
                 int stride, float norm_weight = 1) const {
    return {parameters,
            {.name = absl::StrCat(prefix, block, conv),
             .shape = std::move(shape),
             .stride = stride,
             .norm = FrozenNormSpec{absl::StrCat(prefix, block, norm),
                                    {block + norm},
                                    config.norm_epsilon(),
                                    norm_weight},
             .trained = trained,
             .pretrained_names = {block + conv}}};
  }

  Parameters& parameters;
  const ResNetConfig& config;
  bool trained;
  std::string_view prefix;
  std::string block;
};

Block MakeBlock(const BlockLayers& layers, const Blueprint& plan,
                int64_t inputs, int64_t width, int64_t outputs, int stride,
                int taps) {
  // Frozen norms do not normalise random weights. Small branches keep the
  // variance from doubling in each block, so that a model learns from scratch.
  const float last_weight = 1 / std::sqrt(plan.blocks[0] + plan.blocks[1] +
                                          plan.blocks[2] + plan.blocks[3]);
  Block block;
  if (plan.bottleneck) {
    block.branch = {
        layers.Make("conv1", "bn1", {width, 1, 1, inputs}, 1),
        layers.Make("conv2", "bn2", KernelShape(width, taps, 3, width), stride),
        layers.Make("conv3", "bn3", {outputs, 1, 1, width}, 1, last_weight)};
  } else {
    block.branch = {
        layers.Make("conv1", "bn1", KernelShape(width, taps, 3, inputs),
                    stride),
        layers.Make("conv2", "bn2", KernelShape(outputs, taps, 3, width), 1,
                    last_weight)};
  }
  if (stride != 1 || inputs != outputs) {
    block.projection = layers.Make("downsample.0", "downsample.1",
                                   {outputs, 1, 1, inputs}, stride);
  }
  return block;
}

// The channels that stage `number` gives.
int64_t Channels(const ResNetConfig& config, const Blueprint& plan,
                 int number) {
  return number == 1 ? config.width()
                     : (int64_t{config.width()} << (number - 2)) *
                           (plan.bottleneck ? 4 : 1);
}

class Stage {
 public:
  Stage(const ResNetConfig& config, const Blueprint& plan, int number,
        int stride, int taps, bool trained, std::string_view prefix,
        Parameters& parameters) {
    for (int b = 0; b < plan.blocks[number - 2]; ++b) {
      const BlockLayers layers = {
          parameters, config, trained, prefix,
          absl::StrCat("layer", number - 1, ".", b, ".")};
      blocks_.push_back(MakeBlock(
          layers, plan, Channels(config, plan, b == 0 ? number - 1 : number),
          int64_t{config.width()} << (number - 2),
          Channels(config, plan, number), b == 0 ? stride : 1, taps));
    }
  }

  absl::StatusOr<Variable> Forward(Variable x, Tape* tape) const {
    for (const Block& block : blocks_) {
      FRCNN_ASSIGN_OR_RETURN(x, block.Forward(x, tape));
    }
    return x;
  }

 private:
  std::vector<Block> blocks_;
};

class ResNet : public Body {
 public:
  ResNet(const ResNetConfig& config, const Blueprint& plan, int finest_stride,
         const ResNetOptions& options, Parameters& parameters)
      : stem_(BlockLayers{parameters, config, config.frozen_stages() < 1,
                          kBodyPrefix}
                  .Make("conv1", "bn1", {config.width(), 7, 7, 3}, 2)) {
    for (int number = 2; number <= config.last_stage(); ++number) {
      const int taps = std::ranges::count(options.temporal_stages, number) > 0
                           ? options.taps
                           : 1;
      if (taps == 1 && per_frame_stages_ == stages_.size()) ++per_frame_stages_;
      stages_.emplace_back(config, plan, number, number == 2 ? 1 : 2, taps,
                           number > config.frozen_stages(), kBodyPrefix,
                           parameters);
      if (1 << number >= finest_stride)
        levels_.push_back({.channels = Channels(config, plan, number),
                           .stride = 1 << number});
    }
  }

  const std::vector<Level>& levels() const override { return levels_; }

  absl::StatusOr<Features> Forward(const Tensor& images,
                                   Tape* tape) const override {
    FRCNN_ASSIGN_OR_RETURN(Features stem, RunStem(images, tape));
    return RunStages(std::move(stem), 0, stages_.size(), tape);
  }

  absl::StatusOr<Features> Begin(const Tensor& images) const override {
    FRCNN_ASSIGN_OR_RETURN(Features stem, RunStem(images, nullptr));
    return RunStages(std::move(stem), 0, per_frame_stages_, nullptr);
  }

  absl::StatusOr<Features> Finish(Features begun) const override {
    return RunStages(std::move(begun), per_frame_stages_, stages_.size(),
                     nullptr);
  }

 private:
  absl::StatusOr<Features> RunStem(const Tensor& images, Tape* tape) const {
    FRCNN_ASSIGN_OR_RETURN(Variable x,
                           stem_.Forward({images}, tape, {.relu = true}));
    FRCNN_ASSIGN_OR_RETURN(
        x, MaxPool(x, {.size = 3, .stride = 2, .padding = 1}, tape));
    return Features{x};
  }

  // `maps` are the levels so far, and last the input of stage `begin`.
  absl::StatusOr<Features> RunStages(Features maps, size_t begin, size_t end,
                                     Tape* tape) const {
    for (size_t i = begin; i < end; ++i) {
      const bool input_is_level = i + levels_.size() > stages_.size();
      if (input_is_level) maps.push_back(maps.back());
      FRCNN_ASSIGN_OR_RETURN(maps.back(),
                             stages_[i].Forward(std::move(maps.back()), tape));
    }
    return maps;
  }

  ConvLayer stem_;
  std::vector<Stage> stages_;
  // Those before the first that looks at other frames.
  size_t per_frame_stages_ = 0;
  std::vector<Level> levels_;
};

class Res5 : public Trunk {
 public:
  Res5(const ResNetConfig& config, const Blueprint& plan, int stride,
       Parameters& parameters)
      : stage_(config, plan, 5, stride, /*taps=*/1, /*trained=*/true,
               kTrunkPrefix, parameters),
        width_(Channels(config, plan, 5)) {}

  int64_t width() const override { return width_; }

  absl::StatusOr<Variable> Forward(const Variable& regions,
                                   const Tensor& /*random_keys*/,
                                   Tape* tape) const override {
    FRCNN_ASSIGN_OR_RETURN(const Variable maps, stage_.Forward(regions, tape));
    return MeanPool(maps, tape);
  }

 private:
  Stage stage_;
  int64_t width_;
};

absl::StatusOr<Blueprint> BlueprintOf(const ResNetConfig& config) {
  const auto* plan =
      std::ranges::find(kBlueprints, config.depth(), &Blueprint::depth);
  FRCNN_REQUIRE(plan != std::end(kBlueprints),
                "resnet.depth must be 18, 34, 50, 101 or 152, not ",
                config.depth());
  FRCNN_REQUIRE(config.width() >= 1 && config.width() <= 256,
                "resnet.width must be from 1 to 256");
  FRCNN_REQUIRE(config.frozen_stages() >= 0 && config.frozen_stages() <= 5,
                "resnet.frozen_stages must be from 0 to 5");
  FRCNN_REQUIRE(config.norm_epsilon() >= 0,
                "resnet.norm_epsilon must not be negative");
  FRCNN_REQUIRE(config.last_stage() == 4 || config.last_stage() == 5,
                "resnet.last_stage must be 4 or 5");
  return *plan;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Body>> BuildResNet(const ResNetConfig& config,
                                                  const ResNetOptions& options,
                                                  Parameters& parameters) {
  FRCNN_ASSIGN_OR_RETURN(const Blueprint plan, BlueprintOf(config));
  const int coarsest = 1 << config.last_stage();
  const int finest = options.finest_stride.value_or(coarsest);
  FRCNN_REQUIRE(finest >= 4 && coarsest % finest == 0,
                "finest_stride must be a power of two from 4 to ", coarsest,
                ", not ", finest);
  for (const int stage : options.temporal_stages) {
    FRCNN_REQUIRE(stage >= 2 && stage <= 5,
                  "clip.temporal_stages must be from 2 to 5, not ", stage);
  }
  return std::make_unique<ResNet>(config, plan, finest, options, parameters);
}

absl::StatusOr<std::unique_ptr<Trunk>> BuildRes5(const Res5Config& config,
                                                 const ResNetConfig& body,
                                                 Parameters& parameters) {
  FRCNN_ASSIGN_OR_RETURN(const Blueprint plan, BlueprintOf(body));
  FRCNN_REQUIRE(config.stride() == 1 || config.stride() == 2,
                "res5.stride must be 1 or 2");
  return std::make_unique<Res5>(body, plan, config.stride(), parameters);
}

}  // namespace frcnn
