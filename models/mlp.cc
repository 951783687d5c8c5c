#include "frcnn/models/mlp.h"

#include <string>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/functions.h"

namespace frcnn {

namespace {

class Mlp : public Trunk {
 public:
  Mlp(const MlpConfig& config, const Shape& region, Parameters& parameters)
      : width_(config.has_second_width() ? config.second_width()
                                         : config.width()),
        dropout_(config.dropout()) {
    const auto add = [&](const char* name, Shape shape,
                         std::vector<std::string> in_classifiers) {
      if (!config.pretrained()) in_classifiers.clear();
      layers_.emplace_back(
          parameters, ConvSpec{.name = absl::StrCat(kTrunkPrefix, name),
                               .shape = std::move(shape),
                               .gain = 1.f / 3,
                               .flat_in_files = true,
                               .pretrained_names = std::move(in_classifiers)});
    };
    // As timm and torchvision name VGG's.
    add("fc6", {config.width(), region[0], region[1], region[2]},
        {"pre_logits.fc1", "classifier.0"});
    add("fc7", {width_, config.width()}, {"pre_logits.fc2", "classifier.3"});
  }

  int64_t width() const override { return width_; }

  absl::StatusOr<Variable> Forward(const Variable& regions,
                                   const Tensor& random_keys,
                                   Tape* tape) const override {
    Variable x = regions;
    for (size_t i = 0; i < layers_.size(); ++i) {
      FRCNN_ASSIGN_OR_RETURN(
          x, layers_[i].ForwardWindows(x, tape, {.relu = true}));
      if (dropout_ > 0 && random_keys.defined()) {
        FRCNN_ASSIGN_OR_RETURN(
            x, Dropout(x, random_keys, {.rate = dropout_, .layer = i}, tape));
      }
    }
    return x;
  }

 private:
  int64_t width_;
  float dropout_;
  std::vector<ConvLayer> layers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Trunk>> BuildMlp(const MlpConfig& config,
                                                const Shape& region_shape,
                                                Parameters& parameters) {
  const auto is_width = [](int width) { return width >= 1 && width <= 16384; };
  FRCNN_REQUIRE(is_width(config.width()), "mlp.width must be from 1 to 16384");
  FRCNN_REQUIRE(!config.has_second_width() || is_width(config.second_width()),
                "mlp.second_width must be from 1 to 16384");
  FRCNN_REQUIRE(config.dropout() >= 0 && config.dropout() < 1,
                "mlp.dropout must be at least 0 and below 1");
  return std::make_unique<Mlp>(config, region_shape, parameters);
}

}  // namespace frcnn
