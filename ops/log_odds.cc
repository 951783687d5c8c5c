#include "frcnn/ops/log_odds.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/log_odds.h"
#include "frcnn/ops/launch.h"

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

absl::Status Run(const Tensor& logits, const Tensor& odds, bool backward) {
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({logits, odds}));
  Launch(device,
         LogOddsKernel{logits.address<float>(), odds.address<float>(),
                       odds.dim(-1), backward},
         odds.size());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tensor> LogOdds(const Tensor& logits) {
  FRCNN_ASSIGN_OR_RETURN(const Shape shape, Halved(logits));
  Tensor output = logits.NewEmpty(shape);
  FRCNN_RETURN_IF_ERROR(Run(logits, output, /*backward=*/false));
  return output;
}

absl::Status LogOddsBackward(const Tensor& output_gradient,
                             const Tensor& logit_gradient) {
  FRCNN_ASSIGN_OR_RETURN(const Shape shape, Halved(logit_gradient));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(output_gradient, "output gradient", shape));
  return Run(logit_gradient, output_gradient, /*backward=*/true);
}

}  // namespace frcnn
