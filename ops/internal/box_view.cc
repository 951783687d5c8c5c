#include "frcnn/ops/internal/box_view.h"

#include <limits>

#include "frcnn/base/status.h"

namespace frcnn {

Shape BoxView::FrameShape(int64_t n, int64_t rows) const {
  return has_frame_axis ? Shape{n, rows, frames} : Shape{n, rows};
}

Shape BoxView::BoxShape(int64_t n, int64_t rows) const {
  Shape shape = FrameShape(n, rows);
  shape.push_back(4);
  return shape;
}

absl::StatusOr<BoxView> ViewBoxes(const BoxSets& sets, std::string_view name) {
  const Tensor& boxes = sets.boxes;
  const bool has_frame_axis = boxes.rank() == 4;
  Shape shape(has_frame_axis ? 4 : 3, kAnyLength);
  shape.back() = 4;
  FRCNN_RETURN_IF_ERROR(RequireShape(boxes, name, shape));
  const int frames = has_frame_axis ? boxes.dim(2) : 1;
  FRCNN_REQUIRE(frames > 0, name, " must have at least one frame");
  FRCNN_REQUIRE(boxes.dim(1) <= std::numeric_limits<int32_t>::max(), name,
                " have too many rows");
  if (sets.counts.defined()) {
    FRCNN_RETURN_IF_ERROR(RequireShape(sets.counts,
                                       absl::StrCat("the counts of ", name),
                                       {boxes.dim(0)}, DType::kInt32));
    FRCNN_RETURN_IF_ERROR(CommonDevice({boxes, sets.counts}).status());
  }
  if (sets.counts.defined() && !boxes.device()) {
    for (const int32_t count : sets.counts.values<int32_t>()) {
      FRCNN_REQUIRE(count >= 0 && count <= boxes.dim(1), name,
                    " have a count of ", count, " but a capacity of ",
                    boxes.dim(1));
    }
  }
  return BoxView{Quads<Box>(boxes),
                 sets.counts.address<int32_t>(),
                 boxes.dim(0),
                 boxes.dim(1),
                 frames,
                 has_frame_axis};
}

absl::StatusOr<ObjectView> ViewObjects(const Objects& objects) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view,
                         ViewBoxes({objects.boxes, objects.counts}, "objects"));
  const Shape rows = {view.images, view.capacity};
  if (objects.labels.defined()) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(objects.labels, "objects.labels", rows, DType::kInt32));
  }
  if (objects.ignored.defined()) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(objects.ignored, "objects.ignored", rows, DType::kUInt8));
  }
  if (objects.visibility.defined()) {
    FRCNN_RETURN_IF_ERROR(
        RequireShape(objects.visibility, "objects.visibility",
                     view.FrameShape(view.images, view.capacity)));
  }
  FRCNN_RETURN_IF_ERROR(CommonDevice({objects.boxes, objects.labels,
                                      objects.ignored, objects.visibility})
                            .status());
  return ObjectView{view, objects.labels.address<int32_t>(),
                    objects.ignored.address<uint8_t>(),
                    objects.visibility.address<float>()};
}

absl::StatusOr<BoxView> ViewCandidates(const BoxSets& candidates,
                                       const ObjectView& objects) {
  FRCNN_ASSIGN_OR_RETURN(const BoxView view,
                         ViewBoxes(candidates, "candidates"));
  FRCNN_REQUIRE((view.images == 1 || view.images == objects.images) &&
                    view.frames == objects.frames,
                "candidates ", ToString(candidates.boxes.shape()),
                " do not suit objects ",
                ToString(objects.BoxShape(objects.images, objects.capacity)));
  return view;
}

absl::Status RequireIndices(const Tensor& indices, std::string_view name,
                            int64_t limit) {
  if (indices.device()) return absl::OkStatus();
  for (const int32_t index : indices.values<int32_t>()) {
    FRCNN_REQUIRE(index >= -1 && index < limit, name, " has the index ", index,
                  ", but there are ", limit, " rows");
  }
  return absl::OkStatus();
}

}  // namespace frcnn
