// The first rows of each image's sampled regions, with their objects.

#ifndef FRCNN_OPS_INTERNAL_FOREGROUND_VIEW_H_
#define FRCNN_OPS_INTERNAL_FOREGROUND_VIEW_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/base/host_device.h"
#include "frcnn/base/status.h"
#include "frcnn/geometry/box.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {

struct ForegroundView {
  // One frame of one region.
  struct Region {
    int64_t image;
    Box box;
    // Its place in an array [N, G, T] of the objects' frames. -1 if it has no
    // object, or is empty.
    int64_t object;
  };

  BoxView rois;
  const int32_t* objects;
  int64_t rows;
  int64_t object_capacity;

  // `index` counts through [N, rows, T].
  FRCNN_HOST_DEVICE Region At(int64_t index) const {
    const int t = index % rois.frames;
    const int64_t i = index / rois.frames % rows;
    const int64_t n = index / rois.frames / rows;
    const Box box = rois.At(n, i)[t];
    const int32_t object = objects[n * rois.capacity + i];
    if (object < 0 || object >= object_capacity || box.empty())
      return {n, box, -1};
    return {n, box, (n * object_capacity + object) * rois.frames + t};
  }
};

// `labels` is [N, G, (T,) ...] of `type`, and `label_shape` gives its last
// axes.
inline absl::StatusOr<ForegroundView> ViewForeground(
    const BoxTargets& rois, int64_t rows, const Tensor& labels,
    std::string_view name, const Shape& label_shape, DType type) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view, ViewBoxes(rois.sets(), "rois"));
  FRCNN_RETURN_IF_ERROR(RequireShape(rois.objects, "the regions' objects",
                                     {view.images, view.capacity},
                                     DType::kInt32));
  FRCNN_REQUIRE(rows > 0 && rows <= view.capacity, "there are no ", rows,
                " regions in ", ToString(rois.boxes.shape()));
  Shape shape = view.FrameShape(view.images, kAnyLength);
  shape.insert(shape.end(), label_shape.begin(), label_shape.end());
  FRCNN_RETURN_IF_ERROR(RequireShape(labels, name, shape, type));
  FRCNN_RETURN_IF_ERROR(
      CommonDevice({rois.boxes, rois.objects, labels}).status());
  return ForegroundView{view, rois.objects.address<int32_t>(), rows,
                        labels.dim(1)};
}

}  // namespace frcnn

#endif  // FRCNN_OPS_INTERNAL_FOREGROUND_VIEW_H_
