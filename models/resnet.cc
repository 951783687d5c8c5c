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

struct Layout {
  int depth;
  std::array<int, 4> blocks;
  bool bottleneck;
};

constexpr Layout kLayouts[] = {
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

// What the layers of one stage share.
struct StageLayers {
  ConvLayer Make(const std::string& conv, const std::string& norm, Shape shape,
                 int stride, float norm_weight = 1) const {
    return {parameters,
            {.name = prefix + conv,
             .shape = std::move(shape),
             .stride = stride,
             .norm = FrozenNormSpec{prefix + norm, config.norm_epsilon(),
                                    norm_weight},
             .trained = stage > config.frozen_stages()}};
  }

  Parameters& parameters;
  const ResNetConfig& config;
  int stage;
  std::string prefix;
};

Block MakeBlock(const StageLayers& layers, const Layout& layout, int64_t inputs,
                int64_t width, int64_t outputs, int stride) {
  // Frozen norms do not normalise random weights. Small branches keep the
  // variance from doubling in each block, so that a model learns from scratch.
  const float last_weight = 1 / std::sqrt(layout.blocks[0] + layout.blocks[1] +
                                          layout.blocks[2] + layout.blocks[3]);
  Block block;
  if (layout.bottleneck) {
    block.branch = {
        layers.Make("conv1", "bn1", {width, 1, 1, inputs}, 1),
        layers.Make("conv2", "bn2", {width, 3, 3, width}, stride),
        layers.Make("conv3", "bn3", {outputs, 1, 1, width}, 1, last_weight)};
  } else {
    block.branch = {
        layers.Make("conv1", "bn1", {width, 3, 3, inputs}, stride),
        layers.Make("conv2", "bn2", {outputs, 3, 3, width}, 1, last_weight)};
  }
  if (stride != 1 || inputs != outputs) {
    block.projection = layers.Make("downsample.0", "downsample.1",
                                   {outputs, 1, 1, inputs}, stride);
  }
  return block;
}

class ResNet : public Body {
 public:
  ResNet(const ResNetConfig& config, const Layout& layout, int finest_stride,
         Parameters& parameters)
      : stem_(StageLayers{parameters, config, 1, std::string(kBodyPrefix)}.Make(
            "conv1", "bn1", {config.width(), 7, 7, 3}, 2)) {
    int64_t channels = config.width();
    for (int i = 0; i < 4; ++i) {
      const int64_t width = int64_t{config.width()} << i;
      const int64_t outputs = layout.bottleneck ? 4 * width : width;
      std::vector<Block>& stage = stages_.emplace_back();
      for (int b = 0; b < layout.blocks[i]; ++b) {
        const StageLayers layers = {
            parameters, config, i + 2,
            absl::StrCat(kBodyPrefix, "layer", i + 1, ".", b, ".")};
        stage.push_back(MakeBlock(layers, layout, channels, width, outputs,
                                  i > 0 && b == 0 ? 2 : 1));
        channels = outputs;
      }
      if (4 << i >= finest_stride)
        levels_.push_back({.channels = channels, .stride = 4 << i});
    }
  }

  const std::vector<Level>& levels() const override { return levels_; }

  absl::StatusOr<std::vector<Variable>> Forward(const Tensor& images,
                                                Tape* tape) const override {
    FRCNN_ASSIGN_OR_RETURN(Variable x,
                           stem_.Forward({images}, tape, {.relu = true}));
    FRCNN_ASSIGN_OR_RETURN(
        x, MaxPool(x, {.size = 3, .stride = 2, .padding = 1}, tape));
    std::vector<Variable> features;
    for (size_t i = 0; i < stages_.size(); ++i) {
      for (const Block& block : stages_[i]) {
        FRCNN_ASSIGN_OR_RETURN(x, block.Forward(x, tape));
      }
      if (i + levels_.size() >= stages_.size()) features.push_back(x);
    }
    return features;
  }

 private:
  ConvLayer stem_;
  std::vector<std::vector<Block>> stages_;
  std::vector<Level> levels_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Body>> BuildResNet(const ResNetConfig& config,
                                                  int finest_stride,
                                                  Parameters& parameters) {
  const auto* layout =
      std::ranges::find(kLayouts, config.depth(), &Layout::depth);
  FRCNN_REQUIRE(layout != std::end(kLayouts),
                "resnet.depth must be 18, 34, 50, 101 or 152, not ",
                config.depth());
  FRCNN_REQUIRE(config.width() >= 1 && config.width() <= 256,
                "resnet.width must be from 1 to 256");
  FRCNN_REQUIRE(config.frozen_stages() >= 0 && config.frozen_stages() <= 5,
                "resnet.frozen_stages must be from 0 to 5");
  FRCNN_REQUIRE(config.norm_epsilon() >= 0,
                "resnet.norm_epsilon must not be negative");
  FRCNN_REQUIRE(finest_stride == 4 || finest_stride == 8 ||
                    finest_stride == 16 || finest_stride == 32,
                "a ResNet's finest_stride must be 4, 8, 16 or 32, not ",
                finest_stride);
  return std::make_unique<ResNet>(config, *layout, finest_stride, parameters);
}

}  // namespace frcnn
