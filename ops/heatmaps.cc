#include "frcnn/ops/heatmaps.h"

#include <cmath>

#include "frcnn/base/status.h"
#include "frcnn/ops/kernels/heatmaps.h"
#include "frcnn/ops/launch.h"

namespace frcnn {
namespace {

absl::Status CheckSize(int64_t size) {
  FRCNN_REQUIRE(size >= 1 && size <= kMaxHeatmapSize,
                "a heatmap's side must be from 1 to ", kMaxHeatmapSize,
                ", not ", size);
  return absl::OkStatus();
}

absl::StatusOr<Shape> HeatmapShape(const Shape& maps, int scale) {
  FRCNN_REQUIRE(maps.size() == 4 && maps[1] == maps[2],
                "the maps must be [R, s, s, K], not ", ToString(maps));
  const int64_t size = maps[1] * scale;
  FRCNN_RETURN_IF_ERROR(CheckSize(size));
  return Shape{maps[0] * maps[3], size * size};
}

void MoveMaps(const Tensor& maps, const Tensor& heatmaps, int scale,
              bool backward) {
  Launch(maps.device(),
         ToHeatmapsKernel{maps.address<float>(), heatmaps.address<float>(),
                          static_cast<int>(maps.dim(1)), scale,
                          static_cast<int>(maps.dim(3)), backward},
         heatmaps.dim(0));
}

}  // namespace

absl::StatusOr<Tensor> ToHeatmaps(const Tensor& maps, int scale) {
  FRCNN_RETURN_IF_ERROR(RequireShape(maps, "maps", maps.shape()));
  FRCNN_ASSIGN_OR_RETURN(const Shape shape, HeatmapShape(maps.shape(), scale));
  Tensor heatmaps = maps.NewEmpty(shape);
  MoveMaps(maps, heatmaps, scale, /*backward=*/false);
  return heatmaps;
}

absl::StatusOr<Tensor> ToHeatmapsBackward(const Tensor& gradient,
                                          const Shape& shape, int scale) {
  FRCNN_ASSIGN_OR_RETURN(const Shape expected, HeatmapShape(shape, scale));
  FRCNN_RETURN_IF_ERROR(RequireShape(gradient, "gradient", expected));
  Tensor maps = gradient.NewEmpty(shape);
  MoveMaps(maps, gradient, scale, /*backward=*/true);
  return maps;
}

absl::StatusOr<Tensor> MakeHeatmapTargets(const BoxTargets& rois, int64_t rows,
                                          const Tensor& keypoints, int size) {
  FRCNN_ASSIGN_OR_RETURN(
      const ForegroundView regions,
      ViewForeground(rois, rows, keypoints, "the objects' keypoints",
                     {kAnyLength, 3}, DType::kFloat32));
  FRCNN_RETURN_IF_ERROR(CheckSize(size));
  const int64_t count = keypoints.dim(-2);
  Tensor cells = rois.objects.NewEmpty(
      {regions.rois.images * rows, regions.rois.frames * count});
  Launch(cells.device(),
         HeatmapTargetsKernel{regions, keypoints.address<float>(), count, size,
                              cells.address<int32_t>()},
         cells.size());
  return cells;
}

absl::StatusOr<Tensor> DecodeHeatmaps(const Tensor& heatmaps,
                                      const Tensor& boxes) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(heatmaps, "heatmaps", {kAnyLength, kAnyLength}));
  FRCNN_RETURN_IF_ERROR(RequireShape(boxes, "boxes", {kAnyLength, 4}));
  FRCNN_ASSIGN_OR_RETURN(Device * device, CommonDevice({heatmaps, boxes}));
  const int64_t size = std::llround(std::sqrt(heatmaps.dim(1)));
  FRCNN_RETURN_IF_ERROR(CheckSize(size));
  const int64_t keypoints =
      boxes.size() > 0 ? heatmaps.dim(0) / boxes.dim(0) : 0;
  FRCNN_RETURN_IF_ERROR(RequireShape(heatmaps, "heatmaps",
                                     {boxes.dim(0) * keypoints, size * size}));
  Tensor points = heatmaps.NewEmpty({heatmaps.dim(0), 3});
  Launch(device,
         DecodeHeatmapsKernel{heatmaps.address<float>(), Quads<Box>(boxes),
                              keypoints, static_cast<int>(size),
                              points.address<float>()},
         heatmaps.dim(0));
  return points;
}

}  // namespace frcnn
