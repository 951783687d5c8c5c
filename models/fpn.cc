#include "frcnn/models/fpn.h"

#include <utility>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/functions.h"

namespace frcnn {

namespace {

class Fpn : public Neck {
 public:
  Fpn(int64_t channels, int taps, std::unique_ptr<Body> inner,
      Parameters& parameters)
      : Neck(std::move(inner)) {
    for (const Level& level : body().levels()) {
      const auto layer = [&](const char* name, Shape shape) {
        return ConvLayer(parameters,
                         {.name = absl::StrCat("backbone.fpn.", name, ".",
                                               levels_.size(), ".0"),
                          .shape = std::move(shape),
                          .gain = 1});
      };
      laterals_.push_back(
          layer("inner_blocks", {channels, 1, 1, level.channels}));
      outputs_.push_back(
          layer("layer_blocks", KernelShape(channels, taps, 3, channels)));
      levels_.push_back({.channels = channels, .stride = level.stride});
    }
    levels_.push_back({.channels = channels,
                       .stride = 2 * levels_.back().stride,
                       .pooled = false});
  }

  const std::vector<Level>& levels() const override { return levels_; }

 private:
  absl::StatusOr<Features> Apply(Features features, Tape* tape) const override {
    Variable merged;
    for (size_t i = features.size(); i-- > 0;) {
      Fused from_above;
      if (merged.value.defined()) {
        FRCNN_ASSIGN_OR_RETURN(merged,
                               Upsample(merged, features[i].value.dim(-3),
                                        features[i].value.dim(-2), tape));
        from_above.addend = &merged;
      }
      FRCNN_ASSIGN_OR_RETURN(
          merged, laterals_[i].Forward(features[i], tape, from_above));
      FRCNN_ASSIGN_OR_RETURN(features[i], outputs_[i].Forward(merged, tape));
    }
    FRCNN_ASSIGN_OR_RETURN(
        Variable coarsest,
        MaxPool(features.back(), {.size = 1, .stride = 2}, tape));
    features.push_back(std::move(coarsest));
    return features;
  }

  std::vector<ConvLayer> laterals_;
  std::vector<ConvLayer> outputs_;
  std::vector<Level> levels_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Body>> BuildFpn(const FpnConfig& config,
                                               int taps,
                                               std::unique_ptr<Body> body,
                                               Parameters& parameters) {
  FRCNN_REQUIRE(config.channels() >= 1 && config.channels() <= 2048,
                "fpn.channels must be from 1 to 2048");
  return std::make_unique<Fpn>(config.channels(), taps, std::move(body),
                               parameters);
}

}  // namespace frcnn
