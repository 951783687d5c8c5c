#ifndef FRCNN_MODELS_TRUNK_H_
#define FRCNN_MODELS_TRUNK_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "frcnn/models/tape.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// What the names of a trunk's parameters start with.
inline constexpr std::string_view kTrunkPrefix = "roi_heads.box_head.";

// The part of a box head that turns each pooled region into a vector.
class Trunk {
 public:
  virtual ~Trunk() = default;

  virtual int64_t width() const = 0;

  // From [N * R, P, P, C] to [N * R, width()]. `random_keys`, uint64 [N], is
  // defined in training alone.
  virtual absl::StatusOr<Variable> Forward(const Variable& regions,
                                           const Tensor& random_keys,
                                           Tape* tape) const = 0;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_TRUNK_H_
