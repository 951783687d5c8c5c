#include "frcnn/ops/gather.h"

#include <algorithm>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/gather.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

// The shape of the patches.
absl::StatusOr<Shape> CheckPyramid(std::span<const Tensor> levels,
                                   const Tensor& anchors,
                                   int64_t per_position) {
  FRCNN_REQUIRE(!levels.empty() && levels[0].rank() >= 4 && per_position > 0,
                "there are no anchors");
  Shape shape = levels[0].shape();
  shape.end()[-3] = shape.end()[-2] = kAnyLength;
  FRCNN_RETURN_IF_ERROR(
      RequireShape(anchors, "anchors", {shape[0], kAnyLength}, DType::kInt32));
  for (const Tensor& level : levels) {
    FRCNN_RETURN_IF_ERROR(RequireActivations(level, "each level", shape));
    FRCNN_RETURN_IF_ERROR(CommonDevice({level, anchors}).status());
    FRCNN_REQUIRE(level.dim(-3) > 0 && level.dim(-2) > 0,
                  "a level has no cells");
  }
  shape[0] = anchors.size();
  shape.end()[-3] = shape.end()[-2] = 3;
  return shape;
}

template <typename Kernel>
absl::Status MovePatches(std::span<const Tensor> levels, const Tensor& anchors,
                         int64_t per_position, const AnchorPatches& patches) {
  const int64_t channels = levels[0].dim(-1);
  const int width = std::min(PackWidth(channels, levels),
                             PackWidth(channels, {patches.patches}));
  Kernel kernel;
  FRCNN_ASSIGN_OR_RETURN(kernel.pyramid, ViewPyramid(levels, width));
  kernel.frames = levels[0].rank() == 5 ? levels[0].dim(1) : 1;
  kernel.anchors = anchors.address<int32_t>();
  kernel.samples = anchors.dim(1);
  kernel.per_position = per_position;
  kernel.patches = ViewActivations(patches.patches, width);
  kernel.kinds = patches.kinds.address<int32_t>();
  Launch(anchors.device(), kernel, anchors.size() * kernel.frames * 9);
  return absl::OkStatus();
}

absl::Status MoveGroups(const Tensor& input, const Tensor& groups,
                        const Tensor& output, bool backward) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(groups, "groups", {kAnyLength}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(input, "input", {groups.size(), kAnyLength}));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(output, "output", {groups.size(), kAnyLength}));
  FRCNN_ASSIGN_OR_RETURN(Device * device,
                         CommonDevice({input, groups, output}));
  const int64_t width = output.dim(1);
  FRCNN_REQUIRE(width > 0 && input.dim(1) % width == 0, input.dim(1),
                " columns are not groups of ", width);
  Launch(device,
         GatherGroupKernel{groups.address<int32_t>(), input.dim(1), width,
                           input.address<float>(), output.address<float>(),
                           backward},
         output.size());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AnchorPatches> GatherPatches(std::span<const Tensor> levels,
                                            const Tensor& anchors,
                                            int64_t per_position) {
  FRCNN_ASSIGN_OR_RETURN(const Shape shape,
                         CheckPyramid(levels, anchors, per_position));
  AnchorPatches result = {.patches = levels[0].NewEmpty(shape),
                          .kinds = anchors.NewEmpty({anchors.size()})};
  FRCNN_RETURN_IF_ERROR(
      MovePatches<GatherPatchesKernel>(levels, anchors, per_position, result));
  return result;
}

absl::Status GatherPatchesBackward(const Tensor& patch_gradient,
                                   const Tensor& anchors, int64_t per_position,
                                   std::span<const Tensor> level_gradients) {
  FRCNN_ASSIGN_OR_RETURN(const Shape shape,
                         CheckPyramid(level_gradients, anchors, per_position));
  FRCNN_RETURN_IF_ERROR(
      RequireActivations(patch_gradient, "patch gradient", shape));
  FRCNN_RETURN_IF_ERROR(CommonDevice({patch_gradient, anchors}).status());
  return MovePatches<ScatterPatchesKernel>(level_gradients, anchors,
                                           per_position, {patch_gradient});
}

absl::StatusOr<Tensor> GatherGroup(const Tensor& input, const Tensor& groups,
                                   int64_t width) {
  FRCNN_REQUIRE(width > 0, "a group needs columns");
  Tensor output = input.NewEmpty({groups.size(), width});
  FRCNN_RETURN_IF_ERROR(MoveGroups(input, groups, output, /*backward=*/false));
  return output;
}

absl::Status GatherGroupBackward(const Tensor& output_gradient,
                                 const Tensor& groups,
                                 const Tensor& input_gradient) {
  return MoveGroups(input_gradient, groups, output_gradient, /*backward=*/true);
}

}  // namespace frcnn
