#include "frcnn/ops/log_odds.h"

#include "frcnn/base/status.h"

namespace frcnn {

namespace {

absl::StatusOr<Shape> Halved(const Tensor& logits) {
  FRCNN_RETURN_IF_ERROR(RequireShape(logits, "logits", logits.shape()));
  FRCNN_REQUIRE(logits.rank() > 0 && logits.dim(-1) % 2 == 0, "logits of ",
                ToString(logits.shape()), " are not pairs");
  Shape shape = logits.shape();
  shape.back() /= 2;
  return shape;
}

// Calls visit(odds, background logit, foreground logit).
template <typename Visit>
void ForEachPair(const Tensor& odds, const Tensor& logits, Visit visit) {
  const int64_t pairs = odds.dim(-1);
  float* in = logits.data<float>();
  float* out = odds.data<float>();
  for (int64_t row = 0; row < odds.size(); row += pairs) {
    for (int64_t a = 0; a < pairs; ++a)
      visit(out[row + a], in[2 * row + a], in[2 * row + pairs + a]);
  }
}

}  // namespace

absl::StatusOr<Tensor> LogOdds(const Tensor& logits) {
  FRCNN_ASSIGN_OR_RETURN(const Shape shape, Halved(logits));
  Tensor output = Tensor::Empty(shape);
  ForEachPair(output, logits,
              [](float& odds, float background, float foreground) {
                odds = foreground - background;
              });
  return output;
}

absl::Status LogOddsBackward(const Tensor& output_gradient,
                             const Tensor& logit_gradient) {
  FRCNN_ASSIGN_OR_RETURN(const Shape shape, Halved(logit_gradient));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(output_gradient, "output gradient", shape));
  ForEachPair(output_gradient, logit_gradient,
              [](float gradient, float& background, float& foreground) {
                background -= gradient;
                foreground += gradient;
              });
  return absl::OkStatus();
}

}  // namespace frcnn
