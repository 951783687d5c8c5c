#ifndef FRCNN_MODELS_BODY_H_
#define FRCNN_MODELS_BODY_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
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

// Turns images into feature maps. A neck is a body that wraps another.
class Body {
 public:
  virtual ~Body() = default;

  // Finest first, each with twice the stride of the one before.
  virtual const std::vector<Level>& levels() const = 0;

  // From [N, H, W, 3] to one [N, H_l, W_l, C_l] for each level. A null `tape`
  // records nothing, and then several threads may call at once.
  virtual absl::StatusOr<std::vector<Variable>> Forward(const Tensor& images,
                                                        Tape* tape) const = 0;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_BODY_H_
