#ifndef FRCNN_MODELS_OBJECTIVE_H_
#define FRCNN_MODELS_OBJECTIVE_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/models/tape.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/ops/loss.h"

namespace frcnn {

struct LossTerm {
  std::string name;
  Tensor value;  // A scalar.
};

// The sum of losses that one forward and backward pass minimises.
class Objective {
 public:
  // Turns a count over this pass's images, a float scalar, into the count over
  // the whole batch of which they are a part.
  using BatchTotal = std::function<Tensor(const Tensor& count)>;

  // With no `batch_total`, the pass has the whole batch.
  explicit Objective(BatchTotal batch_total = nullptr)
      : batch_total_(std::move(batch_total)) {}

  // For the layers behind the losses. Its Backward() adds the sum's gradient to
  // each parameter's.
  Tape* tape() { return &tape_; }

  // What to divide a loss over the rows of `labels` by: the labelled rows of
  // the whole batch. The passes of a batch then add up to its loss and
  // gradient.
  absl::StatusOr<Tensor> Denominator(const Tensor& labels) const;

  // Adds a loss of `predictions`.
  absl::Status Add(std::string name, const Variable& predictions,
                   const Loss& loss);

  // Adds the smooth L1 loss of `deltas`, [N * S, T * 4], on the positive
  // targets, over T.
  absl::Status AddBoxLoss(std::string name, const Variable& deltas,
                          const BoxTargets& targets, float sigma,
                          const Tensor& denominator);

  const std::vector<LossTerm>& terms() const { return terms_; }

 private:
  BatchTotal batch_total_;
  Tape tape_;
  std::vector<LossTerm> terms_;
};

}  // namespace frcnn

#endif  // FRCNN_MODELS_OBJECTIVE_H_
