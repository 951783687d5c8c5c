// From pairs of softmax logits, [..., 2A] with the A backgrounds first, to the
// foreground's log-odds, [..., A]. Their sigmoid is the softmax's probability,
// so what ranks and trains a sigmoid's logits serves them too.

#ifndef FRCNN_OPS_LOG_ODDS_H_
#define FRCNN_OPS_LOG_ODDS_H_

#include "absl/status/statusor.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

absl::StatusOr<Tensor> LogOdds(const Tensor& logits);

// Adds the logits' gradient to `logit_gradient`.
absl::Status LogOddsBackward(const Tensor& output_gradient,
                             const Tensor& logit_gradient);

}  // namespace frcnn

#endif  // FRCNN_OPS_LOG_ODDS_H_
