#include "frcnn/ops/roi_pool.h"

#include <cmath>
#include <limits>

#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/roi_pool.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/internal/pointwise.h"
#include "frcnn/ops/kernels/roi_pool.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

absl::StatusOr<RoiPoolShape> MakeRoiPoolShape(const Shape& features,
                                              const RoiPoolOptions& options) {
  FRCNN_REQUIRE(
      options.height > 0 && options.width > 0 && options.spatial_scale > 0 &&
          std::isfinite(options.spatial_scale),
      "RoI pooling's height, width and spatial_scale must be positive");
  FRCNN_REQUIRE(features.size() == 4, "features must have four axes, not ",
                ToString(features));
  double size = 1;
  for (const int64_t length : features) {
    FRCNN_REQUIRE(length > 0, "features ", ToString(features), " are empty");
    size *= length;
  }
  FRCNN_REQUIRE(size <= std::numeric_limits<int32_t>::max(), "features ",
                ToString(features), " are too large for an int32 argmax");
  const bool channels_last = options.feature_layout == Layout::kNhwc;
  return RoiPoolShape{
      .options = options,
      .images = static_cast<int>(features[0]),
      .height = static_cast<int>(features[channels_last ? 1 : 2]),
      .width = static_cast<int>(features[channels_last ? 2 : 3]),
      .channels = static_cast<int>(features[channels_last ? 3 : 1])};
}

// RoiPool, for batch indices that are known to be right.
absl::StatusOr<RoiPooled> Pool(const Tensor& features, const Tensor& rois,
                               const RoiPoolOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const RoiPoolShape shape,
                         MakeRoiPoolShape(features.shape(), options));
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({features, rois}));
  const int64_t count = rois.dim(0);
  const Shape pooled_shape =
      options.pooled_layout == Layout::kNhwc
          ? Shape{count, options.height, options.width, shape.channels}
          : Shape{count, shape.channels, options.height, options.width};
  RoiPooled pooled{features.NewEmpty(pooled_shape)};
  if (options.keep_argmax)
    pooled.argmax = Tensor::Empty(pooled_shape, DType::kInt32, device);
  if (device) {
    device->Launch(
        RoiPoolKernel{shape, ViewActivations(features), rois.address<float>(),
                      ViewActivations(pooled.values),
                      pooled.argmax.address<int32_t>()},
        pooled.values.size());
  } else {
    cpu::RoiPool(shape, features, rois, pooled);
  }
  return pooled;
}

}  // namespace

absl::StatusOr<RoiPooled> RoiPool(const Tensor& features, const Tensor& rois,
                                  const RoiPoolOptions& options) {
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(features, "features", Shape(4, kAnyLength)));
  FRCNN_RETURN_IF_ERROR(RequireShape(rois, "rois", {kAnyLength, kRoiColumns}));
  FRCNN_ASSIGN_OR_RETURN(const Tensor readable, rois.ToHost());
  for (int64_t r = 0; r < rois.dim(0); ++r) {
    const float index = readable.data<float>()[r * kRoiColumns];
    FRCNN_REQUIRE(IsIndex(index, features.dim(0)), "RoI ", r,
                  " has the batch index ", index, ", but there are ",
                  features.dim(0), " images");
  }
  return Pool(features, rois, options);
}

absl::StatusOr<RoiPooled> RoiPoolSets(const Tensor& features,
                                      const BoxSets& rois,
                                      const RoiPoolOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view, ViewBoxes(rois, "rois"));
  const bool clips = features.rank() == 5 || view.frames > 1;
  Shape wanted = {view.images, kAnyLength, kAnyLength, kAnyLength};
  if (clips) wanted.insert(wanted.begin() + 1, view.frames);
  FRCNN_RETURN_IF_ERROR(RequireActivations(features, "features", wanted));

  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({features, rois.boxes}));

  const int64_t rows = view.images * view.capacity;
  const Tensor indexed = rois.boxes.NewEmpty({rows * view.frames, kRoiColumns});
  Launch(device, IndexRoisKernel{view, indexed.address<float>()},
         indexed.dim(0));
  FRCNN_ASSIGN_OR_RETURN(
      RoiPooled pooled,
      Pool(features.Reshaped({view.images * view.frames, features.dim(-3),
                              features.dim(-2), features.dim(-1)}),
           indexed, options));
  if (!clips) return pooled;
  Shape shape = pooled.values.shape();
  shape[0] = view.frames;
  shape.insert(shape.begin(), rows);
  pooled.values = pooled.values.Reshaped(shape);
  if (options.keep_argmax) pooled.argmax = pooled.argmax.Reshaped(shape);
  return pooled;
}

absl::Status RoiPoolBackward(const Tensor& gradient, const Tensor& argmax,
                             const RoiPoolOptions& options,
                             const Tensor& feature_gradient) {
  const int rank = argmax.rank() == 5 ? 5 : 4;
  FRCNN_RETURN_IF_ERROR(
      RequireShape(argmax, "argmax", Shape(rank, kAnyLength), DType::kInt32));
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(gradient, "gradient", argmax.shape()));
  const bool channels_last = options.pooled_layout == Layout::kNhwc;
  const int64_t depth = argmax.dim(channels_last ? -1 : -3);
  Shape wanted(rank, kAnyLength);
  wanted[rank - (options.feature_layout == Layout::kNhwc ? 1 : 3)] = depth;
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(feature_gradient, "feature_gradient", wanted));
  if (gradient.size() == 0) return absl::OkStatus();
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({gradient, argmax, feature_gradient}));
  if (!device)
    return cpu::RoiPoolBackward(gradient, argmax, channels_last,
                                feature_gradient);

  // Many bins share a maximum, and bfloat16 would round each addition.
  const bool direct = feature_gradient.dtype() == DType::kFloat32;
  const Tensor sums =
      direct ? feature_gradient
             : Tensor::Zeros(feature_gradient.shape(), DType::kFloat32, device);
  device->Launch(RoiPoolBackwardKernel{ViewActivations(gradient),
                                       argmax.address<int32_t>(),
                                       sums.address<float>(), sums.size()},
                 gradient.size());
  if (!direct) Pointwise(sums, {.addend = feature_gradient}, feature_gradient);
  return absl::OkStatus();
}

}  // namespace frcnn
