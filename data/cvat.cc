#include "frcnn/data/cvat.h"

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/drawn_shapes.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/records.h"
#include "frcnn/data/xml.h"

namespace frcnn {
namespace {

// All the numbers in those attributes, of which each needs at least one.
absl::StatusOr<std::vector<double>> Numbers(
    pugi::xml_node node, std::initializer_list<const char*> names) {
  std::vector<double> numbers;
  for (const char* name : names) {
    const std::string_view text = node.attribute(name).value();
    for (const std::string_view word : absl::StrSplit(
             text, absl::ByAnyChar(names.size() == 1 ? ",;" : ";"))) {
      FRCNN_REQUIRE(absl::SimpleAtod(word, &numbers.emplace_back()) &&
                        std::isfinite(numbers.back()),
                    "<", node.name(), "> has ", name, "=\"", text.substr(0, 40),
                    "\", not a number such as 12.5");
    }
  }
  FRCNN_REQUIRE(names.size() == 1 || numbers.size() == names.size(), "<",
                node.name(), "> has too many numbers");
  return numbers;
}

absl::Status AddShape(pugi::xml_node node, DrawnShapes& drawn) {
  const std::string_view kind = node.name(),
                         label = node.attribute("label").value();
  const std::string_view group = node.attribute("group_id").as_int() == 0
                                     ? ""
                                     : node.attribute("group_id").value();
  const double angle =
      node.attribute("rotation").as_double() * std::numbers::pi / 180;
  if (kind == "polygon") {
    FRCNN_ASSIGN_OR_RETURN(const auto points, Numbers(node, {"points"}));
    return drawn.AddPolygon(label, group, points);
  }
  if (kind == "ellipse" && angle == 0) {
    FRCNN_ASSIGN_OR_RETURN(const auto at,
                           Numbers(node, {"cx", "cy", "rx", "ry"}));
    return drawn.AddEllipse(label, group, at[0], at[1], at[2], at[3]);
  }
  FRCNN_REQUIRE(kind == "box", angle == 0 ? "<" : "a rotated <", kind,
                "> is not read; export the task as COCO");
  FRCNN_ASSIGN_OR_RETURN(std::vector<double> at,
                         Numbers(node, {"xtl", "ytl", "xbr", "ybr"}));
  const double width = at[2] - at[0], height = at[3] - at[1];
  const double cosine = std::abs(std::cos(angle)),
               sine = std::abs(std::sin(angle));
  const double more_x = (width * cosine + height * sine - width) / 2;
  const double more_y = (height * cosine + width * sine - height) / 2;
  at = {at[0] - more_x, at[1] - more_y, at[2] + more_x, at[3] + more_y};
  return drawn.AddBox(label, at);
}

absl::StatusOr<Annotation> ParseImage(pugi::xml_node node,
                                      Tally& with_no_area) {
  Annotation annotation;
  roidb::Image& image = annotation.image;
  image.set_path(node.attribute("name").value());
  image.set_width(std::max(node.attribute("width").as_int(), 0));
  image.set_height(std::max(node.attribute("height").as_int(), 0));
  DrawnShapes drawn(annotation);
  for (const pugi::xml_node shape : node.children()) {
    const std::string_view kind = shape.name();
    if (kind == "points" || kind == "polyline") {
      with_no_area.AddFile(image.path());
    } else if (kind != "tag") {
      FRCNN_RETURN_IF_ERROR(WithContext(AddShape(shape, drawn), image.path()));
    }
  }
  return annotation;
}

absl::Status Parse(std::string_view xml, roidb::Roidb& roidb,
                   Findings& findings) {
  pugi::xml_document document;
  FRCNN_RETURN_IF_ERROR(ParseXml(xml, document));
  const pugi::xml_node root = document.child("annotations");
  FRCNN_REQUIRE(root.child("track").empty() && !root.child("image").empty(),
                "it has tracks, or no <image>; export the task as MOT, or as "
                "\"CVAT for images\"");
  absl::flat_hash_map<std::string, int> labels;
  const auto label_of = [&](std::string_view name) {
    const auto [entry, added] =
        labels.emplace(name, roidb.categories_size() + 1);
    if (added) {
      roidb::Category& category = *roidb.add_categories();
      category.set_name(name);
      category.mutable_id()->set_number(entry->second);
    }
    return entry->second;
  };
  for (const pugi::xml_node label :
       root.child("meta").first_child().child("labels").children("label"))
    label_of(TrimName(label.child_value("name")));
  Tally with_no_area;
  std::set<std::string_view> subsets;
  for (const pugi::xml_node node : root.children("image")) {
    FRCNN_ASSIGN_OR_RETURN(Annotation annotation,
                           ParseImage(node, with_no_area));
    for (int i = 0; i < annotation.image.objects_size(); ++i)
      annotation.image.mutable_objects(i)->set_label(
          label_of(annotation.class_names[i]));
    annotation.image.mutable_id()->set_number(roidb.images_size() + 1);
    *roidb.add_images() = std::move(annotation.image);
    subsets.insert(node.attribute("subset").value());
  }
  FRCNN_REQUIRE(subsets.size() == 1,
                "it has several subsets; export the project as COCO, which "
                "keeps them apart");
  ReportShapesWithNoArea(with_no_area, findings);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<roidb::Roidb> ReadCvat(const std::filesystem::path& path,
                                      Findings& findings) {
  FRCNN_ASSIGN_OR_RETURN(const std::string xml, ReadFile(path));
  roidb::Roidb roidb;
  FRCNN_RETURN_IF_ERROR(
      WithContext(Parse(xml, roidb, findings), path.native()));
  return roidb;
}

bool IsCvat(const std::filesystem::path& file) {
  return absl::StrContains(ReadHead(file, 4096), "<annotations>");
}

}  // namespace frcnn
