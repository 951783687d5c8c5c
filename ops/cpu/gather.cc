#include "frcnn/ops/gather.h"

#include <algorithm>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/add_rows.h"
#include "frcnn/ops/extent.h"

namespace frcnn {
namespace {

struct Pyramid {
  std::vector<Volume> levels;
  Shape patches_shape;
};

absl::StatusOr<Pyramid> CheckPyramid(std::span<const Tensor> levels,
                                     const Tensor& anchors,
                                     int64_t per_position) {
  FRCNN_REQUIRE(!levels.empty() && levels[0].rank() >= 4 && per_position > 0,
                "there are no anchors");
  Shape shape = levels[0].shape();
  shape.end()[-3] = shape.end()[-2] = kAnyLength;
  FRCNN_RETURN_IF_ERROR(
      RequireShape(anchors, "anchors", {shape[0], kAnyLength}, DType::kInt32));
  Pyramid pyramid;
  for (const Tensor& level : levels) {
    FRCNN_RETURN_IF_ERROR(RequireShape(level, "each level", shape));
    FRCNN_ASSIGN_OR_RETURN(pyramid.levels.emplace_back(),
                           VolumeOf(level, "each level"));
  }
  shape[0] = anchors.size();
  shape.end()[-3] = shape.end()[-2] = 3;
  pyramid.patches_shape = shape;
  return pyramid;
}

// Calls visit(level, offset in it, offset in the patches, floats) for each run
// of a patch that lies on its map. One thread has all the patches of an image.
template <typename Visit>
void ForEachPatchRow(const std::vector<Volume>& levels, const Tensor& anchors,
                     int64_t per_position, Visit visit) {
  const int64_t samples = anchors.dim(1);
  ParallelFor(anchors.dim(0), [&](int64_t n) {
    for (int64_t patch = n * samples; patch < (n + 1) * samples; ++patch) {
      const int32_t anchor = anchors.data<int32_t>()[patch];
      int64_t position = anchor / per_position;
      size_t level = 0;
      for (; level < levels.size() &&
             position >= levels[level].extent.h * levels[level].extent.w;
           ++level) {
        position -= levels[level].extent.h * levels[level].extent.w;
      }
      if (anchor < 0 || level == levels.size()) continue;
      const Volume& map = levels[level];
      const int64_t top = position / map.extent.w - 1;
      const int64_t left = position % map.extent.w - 1;
      const int64_t x = std::max<int64_t>(left, 0);
      const int64_t width = std::min(left + 3, map.extent.w) - x;
      for (int64_t t = 0; t < map.extent.t; ++t) {
        for (int64_t y = std::max<int64_t>(top, 0);
             y < std::min(top + 3, map.extent.h); ++y) {
          visit(level, map.Position(n, t, y, x) * map.channels,
                (((patch * map.extent.t + t) * 3 + y - top) * 3 + x - left) *
                    map.channels,
                width * map.channels);
        }
      }
    }
  });
}

// Calls visit(offset in the input, offset in the output) for each kept group.
template <typename Visit>
absl::Status ForEachGroup(const Tensor& input, const Tensor& groups,
                          const Tensor& output, Visit visit) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(groups, "groups", {kAnyLength}, DType::kInt32));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(input, "input", {groups.size(), kAnyLength}));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(output, "output", {groups.size(), kAnyLength}));
  const int64_t width = output.dim(1);
  FRCNN_REQUIRE(width > 0 && input.dim(1) % width == 0, input.dim(1),
                " columns are not groups of ", width);
  for (int64_t row = 0; row < groups.size(); ++row) {
    const int64_t column = groups.data<int32_t>()[row] * width;
    if (column >= 0 && column < input.dim(1))
      visit(row * input.dim(1) + column, row * width);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AnchorPatches> GatherPatches(std::span<const Tensor> levels,
                                            const Tensor& anchors,
                                            int64_t per_position) {
  FRCNN_ASSIGN_OR_RETURN(const Pyramid pyramid,
                         CheckPyramid(levels, anchors, per_position));
  AnchorPatches result = {
      .patches = Tensor::Zeros(pyramid.patches_shape),
      .kinds = Tensor::Empty({anchors.size()}, DType::kInt32)};
  std::ranges::transform(
      anchors.values<int32_t>(), result.kinds.data<int32_t>(),
      [&](int32_t anchor) { return anchor < 0 ? -1 : anchor % per_position; });
  ForEachPatchRow(
      pyramid.levels, anchors, per_position,
      [&](size_t level, int64_t in_level, int64_t in_patches, int64_t floats) {
        std::copy_n(levels[level].data<float>() + in_level, floats,
                    result.patches.data<float>() + in_patches);
      });
  return result;
}

absl::Status GatherPatchesBackward(const Tensor& patch_gradient,
                                   const Tensor& anchors, int64_t per_position,
                                   std::span<const Tensor> level_gradients) {
  FRCNN_ASSIGN_OR_RETURN(const Pyramid pyramid,
                         CheckPyramid(level_gradients, anchors, per_position));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(patch_gradient, "patch gradient", pyramid.patches_shape));
  ForEachPatchRow(
      pyramid.levels, anchors, per_position,
      [&](size_t level, int64_t in_level, int64_t in_patches, int64_t floats) {
        cpu::AddRows(patch_gradient.data<float>() + in_patches, 1, floats,
                     level_gradients[level].data<float>() + in_level);
      });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> GatherGroup(const Tensor& input, const Tensor& groups,
                                   int64_t width) {
  FRCNN_REQUIRE(width > 0, "a group needs columns");
  Tensor output = Tensor::Zeros({groups.size(), width});
  FRCNN_RETURN_IF_ERROR(
      ForEachGroup(input, groups, output, [&](int64_t from, int64_t to) {
        std::copy_n(input.data<float>() + from, width,
                    output.data<float>() + to);
      }));
  return output;
}

absl::Status GatherGroupBackward(const Tensor& output_gradient,
                                 const Tensor& groups,
                                 const Tensor& input_gradient) {
  return ForEachGroup(
      input_gradient, groups, output_gradient, [&](int64_t to, int64_t from) {
        cpu::AddRows(output_gradient.data<float>() + from, 1,
                     output_gradient.dim(1), input_gradient.data<float>() + to);
      });
}

}  // namespace frcnn
