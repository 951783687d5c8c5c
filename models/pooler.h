#ifndef FRCNN_MODELS_POOLER_H_
#define FRCNN_MODELS_POOLER_H_

#include <span>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/models/body.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/tape.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/ops/roi_align.h"
#include "frcnn/ops/roi_pool.h"

namespace frcnn {

// Cuts regions out of a body's pooled levels, at one size.
class Pooler {
 public:
  static absl::StatusOr<Pooler> Build(const RoiAlignConfig& config,
                                      const std::vector<Level>& levels);
  // Needs a body of one level.
  static absl::StatusOr<Pooler> Build(const RoiPoolConfig& config,
                                      const std::vector<Level>& levels);

  // Of one region: [P, P, C].
  const Shape& shape() const { return shape_; }

  // [N * R, (T,) P, P, C].
  absl::StatusOr<Variable> Forward(std::span<const Variable> features,
                                   const BoxSets& rois, Tape* tape) const;

 private:
  using Options = std::variant<RoiAlignOptions, RoiPoolOptions>;

  Pooler(Options options, Shape shape)
      : options_(options), shape_(std::move(shape)) {}

  Options options_;
  Shape shape_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_POOLER_H_
