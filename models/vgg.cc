#include "frcnn/models/vgg.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/models/conv_layer.h"
#include "frcnn/models/functions.h"

namespace frcnn {

namespace {

// A convolution and its ReLU, and what follows them.
struct Link {
  std::string name;
  int64_t outputs;
  int kernel = 3;
  int stride = 1;
  int padding = 1;
  bool normalized = false;
  std::optional<PoolWindow> pool;
  bool trained = true;
};

class Chain : public Body {
 public:
  Chain(std::vector<Link> links, Parameters& parameters)
      : links_(std::move(links)) {
    int64_t channels = 3;
    for (const Link& link : links_) {
      layers_.emplace_back(
          parameters,
          ConvSpec{.name = absl::StrCat(kBodyPrefix, link.name),
                   .shape = {link.outputs, link.kernel, link.kernel, channels},
                   .stride = link.stride,
                   .padding = link.padding,
                   .trained = link.trained,
                   .pretrained_names = {link.name}});
      channels = link.outputs;
    }
    levels_ = {{.channels = channels, .stride = 16}};
  }

  const std::vector<Level>& levels() const override { return levels_; }

  absl::StatusOr<std::vector<Variable>> Forward(const Tensor& images,
                                                Tape* tape) const override {
    Variable x = {images};
    for (size_t i = 0; i < links_.size(); ++i) {
      FRCNN_ASSIGN_OR_RETURN(x, layers_[i].Forward(x, tape, {.relu = true}));
      if (links_[i].normalized) {
        FRCNN_ASSIGN_OR_RETURN(x, ResponseNorm(x, {}, tape));
      }
      if (const std::optional<PoolWindow>& pool = links_[i].pool) {
        FRCNN_ASSIGN_OR_RETURN(x, MaxPool(x, *pool, tape));
      }
    }
    return std::vector{x};
  }

 private:
  std::vector<Link> links_;
  std::vector<ConvLayer> layers_;
  std::vector<Level> levels_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Body>> BuildVgg16(const Vgg16Config& config,
                                                 Parameters& parameters) {
  FRCNN_REQUIRE(config.width() >= 1 && config.width() <= 256,
                "vgg16.width must be from 1 to 256");
  FRCNN_REQUIRE(config.frozen_stages() >= 0 && config.frozen_stages() <= 5,
                "vgg16.frozen_stages must be from 0 to 5");
  std::vector<Link> links;
  for (int stage = 0; stage < 5; ++stage) {
    for (int i = 0; i < (stage < 2 ? 2 : 3); ++i) {
      // torchvision numbers the ReLUs and pools too.
      links.push_back(
          {.name = absl::StrCat("features.", 2 * links.size() + stage),
           .outputs = int64_t{config.width()} << std::min(stage, 3),
           .trained = stage >= config.frozen_stages()});
    }
    if (stage < 4)
      links.back().pool = {.size = 2, .stride = 2, .round_up = true};
  }
  return std::make_unique<Chain>(std::move(links), parameters);
}

absl::StatusOr<std::unique_ptr<Body>> BuildVggCnnM(const VggCnnMConfig& config,
                                                   Parameters& parameters) {
  FRCNN_REQUIRE(config.frozen_stages() >= 0 && config.frozen_stages() <= 5,
                "vgg_cnn_m.frozen_stages must be from 0 to 5");
  constexpr PoolWindow kPool = {.size = 3, .stride = 2, .round_up = true};
  std::vector<Link> links = {
      {.name = "conv1",
       .outputs = 96,
       .kernel = 7,
       .stride = 2,
       .padding = 0,
       .normalized = true,
       .pool = kPool},
      {.name = "conv2",
       .outputs = 256,
       .kernel = 5,
       .stride = 2,
       .normalized = true,
       .pool = kPool},
      {.name = "conv3", .outputs = 512},
      {.name = "conv4", .outputs = 512},
      {.name = "conv5", .outputs = 512},
  };
  for (int i = 0; i < config.frozen_stages(); ++i) links[i].trained = false;
  return std::make_unique<Chain>(std::move(links), parameters);
}

}  // namespace frcnn
