#include "frcnn/ops/roi_align.h"

#include <algorithm>

#include "frcnn/base/status.h"
#include "frcnn/ops/cpu/roi_align.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/roi_align.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

// The shape of the result.
absl::StatusOr<Shape> Check(std::span<const Tensor> levels, const BoxSets& rois,
                            const RoiAlignOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view, ViewBoxes(rois, "rois"));
  FRCNN_REQUIRE(options.size > 0 && options.sampling_ratio >= 0 &&
                    options.pyramid.finest_stride > 0,
                "RoIAlign's size and stride must be positive, and its sampling "
                "ratio at least 0");
  FRCNN_REQUIRE(!levels.empty() && levels[0].rank() > 0,
                "RoIAlign needs a feature map");
  Shape shape = {view.images, kAnyLength, kAnyLength, levels[0].dim(-1)};
  if (levels[0].rank() == 5 || view.frames > 1)
    shape.insert(shape.begin() + 1, view.frames);
  for (const Tensor& level : levels) {
    FRCNN_RETURN_IF_ERROR(RequireActivations(level, "each feature map", shape));
    FRCNN_RETURN_IF_ERROR(CommonDevice({level, rois.boxes}).status());
    FRCNN_REQUIRE(level.dim(-3) > 0 && level.dim(-2) > 0,
                  "a feature map has no cells");
  }
  shape[0] *= view.capacity;
  shape.end()[-3] = shape.end()[-2] = options.size;
  return shape;
}

absl::StatusOr<RoiAlignProblem> View(std::span<const Tensor> levels,
                                     const BoxSets& rois,
                                     const RoiAlignOptions& options,
                                     const Tensor& pooled) {
  const int64_t depth = pooled.dim(-1);
  const int width = pooled.device() ? std::min(PackWidth(depth, levels),
                                               PackWidth(depth, {pooled}))
                                    : 1;
  RoiAlignProblem problem = {.options = options,
                             .pooled = ViewActivations(pooled, width)};
  FRCNN_ASSIGN_OR_RETURN(problem.pyramid, ViewPyramid(levels, width));
  FRCNN_ASSIGN_OR_RETURN(problem.rois, ViewBoxes(rois, "rois"));
  return problem;
}

}  // namespace

absl::StatusOr<Tensor> RoiAlign(std::span<const Tensor> levels,
                                const BoxSets& rois,
                                const RoiAlignOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const Shape shape, Check(levels, rois, options));
  Tensor pooled = levels[0].NewEmpty(shape);
  FRCNN_ASSIGN_OR_RETURN(const RoiAlignProblem problem,
                         View(levels, rois, options, pooled));
  if (Device* device = pooled.device()) {
    device->Launch(RoiAlignKernel{problem},
                   pooled.size() / (problem.pooled.wide ? Pack::kWidth : 1));
  } else {
    cpu::RoiAlign(problem);
  }
  return pooled;
}

absl::Status RoiAlignBackward(const Tensor& gradient, const BoxSets& rois,
                              const RoiAlignOptions& options,
                              std::span<const Tensor> level_gradients) {
  FRCNN_ASSIGN_OR_RETURN(const Shape shape,
                         Check(level_gradients, rois, options));
  FRCNN_RETURN_IF_ERROR(RequireActivations(gradient, "gradient", shape));
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({gradient, rois.boxes}));
  FRCNN_ASSIGN_OR_RETURN(const RoiAlignProblem problem,
                         View(level_gradients, rois, options, gradient));
  if (gradient.size() == 0) return absl::OkStatus();
  if (!device) {
    cpu::RoiAlignBackward(problem);
    return absl::OkStatus();
  }
  using Kernel = RoiAlignBackwardKernel;
  for (int level = 0; level < problem.pyramid.count; ++level) {
    const MapView& map = problem.pyramid.levels[level];
    device->Launch(Kernel{problem, level},
                   problem.rois.images * problem.rois.frames *
                       Kernel::Tiles(map.height) * Kernel::Tiles(map.width));
  }
  return absl::OkStatus();
}

}  // namespace frcnn
