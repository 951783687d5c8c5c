#include "frcnn/data/labelme.h"

#include <cmath>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "frcnn/base/status.h"
#include "frcnn/data/drawn_shapes.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/json_reader.h"
#include "frcnn/data/named_labels.h"

namespace frcnn {
namespace {

namespace json = json_reader;

struct Shape {
  std::string label;
  std::string group;
  std::string type = "polygon";
  std::vector<double> points;
};

Shape ParseShape(json::Value& value) {
  Shape shape;
  json::ForEachField(value, [&](std::string_view key, json::Value& field) {
    if (key == "points") {
      shape.points = json::Numbers(field);
    } else if (key == "label" || key == "group_id" || key == "shape_type") {
      (key == "label"      ? shape.label
       : key == "group_id" ? shape.group
                           : shape.type) = json::Text(field);
    } else {
      return false;
    }
    return true;
  });
  return shape;
}

absl::Status ParseFile(std::string_view text, roidb::Image& image,
                       std::vector<Shape>& shapes) {
  return json::ParseText("labelme", text, [&](json::Value& root) {
    json::ForEachField(root, [&](std::string_view key, json::Value& field) {
      if (key == "shapes") {
        json::ForEachElement(field, [&](json::Value& shape) {
          shapes.push_back(ParseShape(shape));
        });
      } else if (key == "imagePath") {
        image.set_path(json::Text(field));
      } else if (key == "imageWidth") {
        image.set_width(json::Count(field));
      } else if (key == "imageHeight") {
        image.set_height(json::Count(field));
      } else {
        return false;
      }
      return true;
    });
  });
}

bool HasNoArea(const Shape& shape) {
  return shape.type.starts_with("point") || shape.type.starts_with("line");
}

absl::Status AddShape(const Shape& shape, DrawnShapes& drawn) {
  const std::vector<double>& at = shape.points;
  if (shape.type == "rectangle") return drawn.AddBox(shape.label, at);
  if (shape.type == "polygon")
    return drawn.AddPolygon(shape.label, shape.group, at);
  FRCNN_REQUIRE(shape.type == "circle" && at.size() == 4, "a shape of type \"",
                shape.type, "\" is not read; convert the set to COCO");
  const double radius = std::hypot(at[2] - at[0], at[3] - at[1]);
  return drawn.AddEllipse(shape.label, shape.group, at[0], at[1], radius,
                          radius);
}

absl::Status AddIgnoreRegion(const Shape& shape, roidb::Image& image) {
  Annotation region;
  DrawnShapes drawn(region);
  FRCNN_RETURN_IF_ERROR(AddShape(shape, drawn));
  const roidb::Object& object = region.image.objects(0);
  const roidb::Box& box = object.box();
  roidb::Polygon& polygon = *image.add_ignore_regions();
  if (object.has_mask()) {
    polygon = object.mask().polygons(0);
  } else {
    for (const double at : {box.x1(), box.y1(), box.x2(), box.y1(), box.x2(),
                            box.y2(), box.x1(), box.y2()})
      polygon.add_points(at);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<roidb::Roidb> ReadLabelme(
    std::span<const std::filesystem::path> files, ClassCase class_case,
    Findings& findings) {
  std::mutex mutex;
  std::multiset<std::string> with_no_area;
  const auto parse = [&](std::string_view text,
                         Annotation& annotation) -> absl::Status {
    std::vector<Shape> shapes;
    FRCNN_RETURN_IF_ERROR(ParseFile(text, annotation.image, shapes));
    DrawnShapes drawn(annotation);
    for (const Shape& shape : shapes) {
      if (HasNoArea(shape)) {
        const std::scoped_lock lock(mutex);
        with_no_area.insert(annotation.image.path());
      } else {
        FRCNN_RETURN_IF_ERROR(shape.label == "__ignore__"
                                  ? AddIgnoreRegion(shape, annotation.image)
                                  : AddShape(shape, drawn));
      }
    }
    return absl::OkStatus();
  };
  absl::StatusOr<roidb::Roidb> roidb =
      ReadAnnotations(files, parse, class_case, findings);
  Tally left_out;
  for (const std::string& image : with_no_area) left_out.AddFile(image);
  ReportShapesWithNoArea(left_out, findings);
  return roidb;
}

bool IsLabelme(const std::filesystem::path& file) {
  const std::string head = ReadHead(file, 4096);
  return absl::StrContains(head, "\"shapes\"") &&
         (absl::StrContains(head, "\"points\"") ||
          absl::StrContains(head, "\"imagePath\""));
}

}  // namespace frcnn
