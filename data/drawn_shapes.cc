#include "frcnn/data/drawn_shapes.h"

#include <cmath>
#include <numbers>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/data/text.h"

namespace frcnn {
namespace {

void Include(std::span<const double> points, BoxAround& extent) {
  for (size_t i = 0; i + 1 < points.size(); i += 2)
    extent.Include(points[i], points[i + 1]);
}

}  // namespace

absl::Status DrawnShapes::AddBox(std::string_view class_name,
                                 std::span<const double> points) {
  class_name = TrimName(class_name);
  FRCNN_REQUIRE(!class_name.empty(), "a shape has no label");
  FRCNN_REQUIRE(IsUtf8(class_name), "not UTF-8 text; save the file as that");
  BoxAround extent;
  Include(points, extent);
  *annotation_.image.add_objects()->mutable_box() = extent.box();
  annotation_.class_names.emplace_back(class_name);
  return absl::OkStatus();
}

absl::Status DrawnShapes::AddPolygon(std::string_view class_name,
                                     std::string_view group,
                                     std::span<const double> points) {
  const int next = annotation_.image.objects_size();
  const int index = group.empty()
                        ? next
                        : groups_
                              .try_emplace({std::string(TrimName(class_name)),
                                            std::string(group)},
                                           next)
                              .first->second;
  if (index == next) FRCNN_RETURN_IF_ERROR(AddBox(class_name, points));
  roidb::Object& object = *annotation_.image.mutable_objects(index);
  object.mutable_mask()->add_polygons()->mutable_points()->Assign(
      points.begin(), points.end());
  BoxAround extent;
  extent.Include(object.box().x1(), object.box().y1());
  extent.Include(object.box().x2(), object.box().y2());
  Include(points, extent);
  *object.mutable_box() = extent.box();
  return absl::OkStatus();
}

absl::Status DrawnShapes::AddEllipse(std::string_view class_name,
                                     std::string_view group, double x, double y,
                                     double radius_x, double radius_y) {
  constexpr int kCorners = 32;
  std::vector<double> points;
  for (int i = 0; i < kCorners; ++i) {
    const double angle = 2 * std::numbers::pi * i / kCorners;
    points.insert(points.end(), {x + radius_x * std::cos(angle),
                                 y + radius_y * std::sin(angle)});
  }
  return AddPolygon(class_name, group, points);
}

void ReportShapesWithNoArea(const Tally& shapes, Findings& findings) {
  shapes.Report("Left out", "shape", "drawn as points or lines",
                "To train on keypoints, export them as COCO", findings);
}

}  // namespace frcnn
