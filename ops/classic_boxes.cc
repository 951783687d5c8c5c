#include "frcnn/ops/classic_boxes.h"

#include <algorithm>
#include <cstdint>

#include "frcnn/base/status.h"
#include "frcnn/geometry/box.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {
namespace {

constexpr int64_t kColumns = 5;

absl::Status RequireScales(const Tensor& scales, const BoxView& view) {
  FRCNN_REQUIRE(view.frames == 1, "the classic layouts hold no tubes");
  return scales.defined() ? RequireShape(scales, "scales", {view.images})
                          : absl::OkStatus();
}

// Converting does not commute with scaling, and the original converts first.
void StoreCorners(const BoxView& view, const Tensor& scales, int64_t n,
                  int64_t i, float* to) {
  const float scale = scales.defined() ? scales.data<float>()[n] : 1;
  const Box box = ToInclusive(view.At(n, i)[0]);
  for (const float corner : {box.x1, box.y1, box.x2, box.y2})
    *to++ = corner * scale;
}

}  // namespace

absl::StatusOr<Tensor> ToClassicRois(const BoxSets& sets,
                                     const Tensor& scales) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view, ViewBoxes(sets, "rois"));
  FRCNN_RETURN_IF_ERROR(RequireScales(scales, view));
  const Tensor rois = Tensor::Empty({view.images * view.capacity, kColumns});
  int64_t rows = 0;
  for (int64_t n = 0; n < view.images; ++n) {
    for (int64_t i = 0; i < view.Count(n); ++i) {
      float* row = rois.data<float>() + kColumns * rows++;
      row[0] = n;
      StoreCorners(view, scales, n, i, row + 1);
    }
  }
  return rois.Slice(0, rows);
}

absl::StatusOr<BoxSets> FromClassicRois(const Tensor& rois, int64_t images) {
  FRCNN_RETURN_IF_ERROR(RequireShape(rois, "rois", {kAnyLength, kColumns}));
  FRCNN_REQUIRE(images > 0, "a batch needs an image");
  BoxSets sets{Tensor::Zeros({images, rois.dim(0), 4}),
               Tensor::Zeros({images}, DType::kInt32)};
  for (int64_t r = 0; r < rois.dim(0); ++r) {
    const float* row = rois.data<float>() + kColumns * r;
    FRCNN_REQUIRE(IsIndex(row[0], images), "RoI ", r, " has the batch index ",
                  row[0], ", but there are ", images, " images");
    const int64_t n = row[0];
    Quads<Box>(sets.boxes)[n * rois.dim(0) + sets.counts.data<int32_t>()[n]++] =
        FromInclusive({row[1], row[2], row[3], row[4]});
  }
  return sets;
}

absl::StatusOr<Tensor> ToGtBoxes(const Objects& objects, const Tensor& scales) {
  FRCNN_ASSIGN_OR_RETURN(const ObjectView view, ViewObjects(objects));
  FRCNN_RETURN_IF_ERROR(RequireScales(scales, view));
  const auto count = [&](int64_t n) {
    int64_t kept = 0;
    for (int64_t i = 0; i < view.Count(n); ++i) kept += !view.Ignored(n, i);
    return kept;
  };
  int64_t capacity = 0;
  for (int64_t n = 0; n < view.images; ++n)
    capacity = std::max(capacity, count(n));
  Tensor gt_boxes = Tensor::Zeros({view.images, capacity, kColumns});
  for (int64_t n = 0; n < view.images; ++n) {
    float* row = gt_boxes[n].data<float>();
    for (int64_t i = 0; i < view.Count(n); ++i) {
      if (view.Ignored(n, i)) continue;
      StoreCorners(view, scales, n, i, row);
      row[4] = view.Label(n, i);
      row += kColumns;
    }
  }
  return gt_boxes;
}

absl::StatusOr<Objects> FromGtBoxes(const Tensor& gt_boxes) {
  Shape shape(gt_boxes.rank() == 2 ? 2 : 3, kAnyLength);
  shape.back() = kColumns;
  FRCNN_RETURN_IF_ERROR(RequireShape(gt_boxes, "gt_boxes", shape));
  const int64_t images = gt_boxes.rank() == 2 ? 1 : gt_boxes.dim(0);
  const int64_t capacity = gt_boxes.dim(-2);
  Objects objects{.boxes = Tensor::Zeros({images, capacity, 4}),
                  .counts = Tensor::Zeros({images}, DType::kInt32),
                  .labels = Tensor::Full<int32_t>({images, capacity}, -1)};
  for (int64_t r = 0; r < images * capacity; ++r) {
    const float* row = gt_boxes.data<float>() + kColumns * r;
    FRCNN_REQUIRE(IsIndex(row[4], INT32_MAX), "gt_boxes has the class ", row[4],
                  "; its columns are x1, y1, x2, y2 and the class");
    if (row[4] == 0) continue;
    const int64_t n = r / capacity;
    const int64_t at = n * capacity + objects.counts.data<int32_t>()[n]++;
    Quads<Box>(objects.boxes)[at] =
        FromInclusive({row[0], row[1], row[2], row[3]});
    objects.labels.data<int32_t>()[at] = row[4];
  }
  return objects;
}

}  // namespace frcnn
