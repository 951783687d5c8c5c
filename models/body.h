#ifndef FRCNN_MODELS_BODY_H_
#define FRCNN_MODELS_BODY_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/base/status.h"
#include "frcnn/models/tape.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// What the names of a body's parameters start with.
inline constexpr std::string_view kBodyPrefix = "backbone.body.";

// Describes one feature map.
struct Level {
  int64_t channels = 0;
  // Image pixels to a cell.
  int stride = 0;
  // False for a level that serves anchors alone. Such levels come last.
  bool pooled = true;
};

// One [N, (T,) H_l, W_l, C_l] for each level.
using Features = std::vector<Variable>;

// Turns images or clips into feature maps.
class Body {
 public:
  virtual ~Body() = default;

  // Finest first, each with twice the stride of the one before.
  virtual const std::vector<Level>& levels() const = 0;

  // `images` is [N, (T,) H, W, 3]. A null `tape` records nothing, and then
  // several threads may call at once.
  virtual absl::StatusOr<Features> Forward(const Tensor& images,
                                           Tape* tape) const = 0;

  // Forward in two parts, so that overlapping clips can share the first. It
  // treats each frame alone, and all that it gives starts with [N, (T,)].
  virtual absl::StatusOr<Features> Begin(const Tensor& images) const {
    return Features{{images}};
  }
  virtual absl::StatusOr<Features> Finish(Features begun) const {
    return Forward(std::exchange(begun[0].value, {}), nullptr);
  }
};

// A body that works on another's features.
class Neck : public Body {
 public:
  explicit Neck(std::unique_ptr<Body> body) : body_(std::move(body)) {}

  absl::StatusOr<Features> Forward(const Tensor& images,
                                   Tape* tape) const final {
    FRCNN_ASSIGN_OR_RETURN(Features features, body_->Forward(images, tape));
    return Apply(std::move(features), tape);
  }
  absl::StatusOr<Features> Begin(const Tensor& images) const final {
    return body_->Begin(images);
  }
  absl::StatusOr<Features> Finish(Features begun) const final {
    FRCNN_ASSIGN_OR_RETURN(Features features, body_->Finish(std::move(begun)));
    return Apply(std::move(features), nullptr);
  }

 protected:
  const Body& body() const { return *body_; }

 private:
  virtual absl::StatusOr<Features> Apply(Features features,
                                         Tape* tape) const = 0;

  std::unique_ptr<Body> body_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_BODY_H_
