#include "frcnn/ops/frames.h"

#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/frames.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

absl::Status MoveFrames(const Tensor& clips, const Tensor& means,
                        FrameRange range, bool backward) {
  const int64_t frames = clips.dim(1);
  FRCNN_REQUIRE(range.first >= 0 && range.count > 0 &&
                    range.count <= frames - range.first,
                "a clip of ", frames, " frames has no ", range.count, " from ",
                range.first, " on");
  if (means.size() == 0) return absl::OkStatus();
  const int64_t length = means.size() / means.dim(0);
  const int width = PackWidth(length, {clips, means});
  Launch(clips.device(),
         FrameMeanKernel{ViewActivations(clips, width),
                         ViewActivations(means, width), frames, length / width,
                         range, backward},
         (backward ? clips : means).size() / width);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tensor> FrameMean(const Tensor& clips, FrameRange range) {
  FRCNN_RETURN_IF_ERROR(RequireActivations(clips, "clips", clips.shape()));
  FRCNN_REQUIRE(clips.rank() >= 2, "the clips have no time axis");
  Shape shape = clips.shape();
  shape.erase(shape.begin() + 1);
  Tensor means = clips.NewEmpty(shape);
  FRCNN_RETURN_IF_ERROR(MoveFrames(clips, means, range, /*backward=*/false));
  return means;
}

absl::StatusOr<Tensor> FrameMeanBackward(const Tensor& gradient,
                                         FrameRange range, int64_t frames) {
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(gradient, "gradient", gradient.shape()));
  FRCNN_REQUIRE(gradient.rank() >= 1 && frames > 0, "there are no clips");
  Shape shape = gradient.shape();
  shape.insert(shape.begin() + 1, frames);
  Tensor clips = gradient.NewEmpty(shape);
  FRCNN_RETURN_IF_ERROR(MoveFrames(clips, gradient, range, /*backward=*/true));
  return clips;
}

absl::StatusOr<Tensor> SwapMiddleAxes(const Tensor& input) {
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(input, "input", Shape(4, kAnyLength)));
  Tensor output =
      input.NewEmpty({input.dim(0), input.dim(2), input.dim(1), input.dim(3)});
  const int width = PackWidth(input.dim(3), {input, output});
  Launch(input.device(),
         SwapMiddleAxesKernel{ViewActivations(input, width),
                              ViewActivations(output, width), input.dim(1),
                              input.dim(2), input.dim(3) / width},
         output.size() / width);
  return output;
}

absl::StatusOr<Tensor> VisibilityLabels(const BoxTargets& targets) {
  FRCNN_RETURN_IF_ERROR(RequireShape(targets.labels, "labels",
                                     {kAnyLength, kAnyLength}, DType::kInt32));
  Shape shape = targets.labels.shape();
  if (targets.weights.rank() == 3) shape.push_back(kAnyLength);
  FRCNN_RETURN_IF_ERROR(RequireShape(targets.weights, "weights", shape));
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({targets.labels, targets.weights}));
  Tensor visible = targets.labels.NewEmpty({targets.weights.size()});
  Launch(device,
         VisibilityLabelsKernel{targets.labels.address<int32_t>(),
                                targets.weights.address<float>(),
                                shape.size() == 3 ? targets.weights.dim(2) : 1,
                                visible.address<int32_t>()},
         visible.size());
  return visible;
}

}  // namespace frcnn
