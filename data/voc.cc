#include "frcnn/data/voc.h"

#include <cmath>
#include <string>
#include <string_view>

#include "absl/strings/numbers.h"
#include "frcnn/base/status.h"
#include "frcnn/data/named_labels.h"
#include "frcnn/data/records.h"
#include "frcnn/data/text.h"
#include "frcnn/data/xml.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

std::string_view Text(pugi::xml_node parent, const char* tag) {
  return TrimName(parent.child(tag).text().get());
}

absl::StatusOr<double> Number(pugi::xml_node parent, const char* tag) {
  const std::string_view text = Text(parent, tag);
  FRCNN_REQUIRE(!text.empty(), "<", tag, "> is missing or empty");
  double number = 0;
  FRCNN_REQUIRE(absl::SimpleAtod(text, &number) && std::isfinite(number), "<",
                tag, "> is \"", text, "\", not a number such as 12 or 12.5");
  return number;
}

// Zero if it is not stated.
absl::StatusOr<int> Side(pugi::xml_node size, const char* tag) {
  if (Text(size, tag).empty()) return 0;
  FRCNN_ASSIGN_OR_RETURN(const double side, Number(size, tag));
  FRCNN_REQUIRE(side >= 0 && side <= INT32_MAX, "<", tag, "> is ", side);
  return static_cast<int>(side);
}

absl::Status ParseObject(pugi::xml_node node, Annotation& annotation) {
  const std::string name(Text(node, "name"));
  FRCNN_REQUIRE(!name.empty(), "<name> is missing or empty");
  FRCNN_REQUIRE(IsUtf8(name),
                "<name> is not UTF-8 text; save the file as that");
  const pugi::xml_node box = node.child("bndbox");
  FRCNN_REQUIRE(!box.empty(), "<bndbox> is missing");
  FRCNN_ASSIGN_OR_RETURN(const double xmin, Number(box, "xmin"));
  FRCNN_ASSIGN_OR_RETURN(const double ymin, Number(box, "ymin"));
  FRCNN_ASSIGN_OR_RETURN(const double xmax, Number(box, "xmax"));
  FRCNN_ASSIGN_OR_RETURN(const double ymax, Number(box, "ymax"));
  roidb::Object& object = *annotation.image.add_objects();
  *object.mutable_box() = MakeBox(xmin, ymin, xmax, ymax);
  if (node.child("difficult").text().as_bool()) object.set_difficult(true);
  annotation.class_names.push_back(name);
  return absl::OkStatus();
}

absl::Status ParseAnnotation(std::string_view xml, Annotation& annotation) {
  pugi::xml_document document;
  FRCNN_RETURN_IF_ERROR(ParseXml(xml, document));
  const pugi::xml_node root = document.child("annotation");
  FRCNN_REQUIRE(!root.empty(), "not Pascal VOC: its root is <",
                document.document_element().name(), ">, not <annotation>");
  FRCNN_REQUIRE(root.next_sibling("annotation").empty(),
                "has more than one <annotation>");
  annotation.image.set_path(
      Text(root, Text(root, "filename").empty() ? "path" : "filename"));
  FRCNN_ASSIGN_OR_RETURN(const int width, Side(root.child("size"), "width"));
  FRCNN_ASSIGN_OR_RETURN(const int height, Side(root.child("size"), "height"));
  annotation.image.set_width(width);
  annotation.image.set_height(height);
  for (const pugi::xml_node object : root.children("object")) {
    const absl::Status status = ParseObject(object, annotation);
    if (!status.ok())
      return WithContext(
          status, absl::StrCat("object ", annotation.image.objects_size() + 1));
  }
  return absl::OkStatus();
}

int FindOrigin(const roidb::Roidb& roidb) {
  for (const roidb::Image& image : roidb.images()) {
    for (const roidb::Object& object : image.objects()) {
      if (std::floor(object.box().x1()) == 0 ||
          std::floor(object.box().y1()) == 0)
        return 0;
    }
  }
  return 1;
}

roidb::Box ToContinuous(const roidb::Box& box, int origin) {
  const bool point = box.x1() == box.x2() && box.y1() == box.y2();
  const int last_pixel =
      point || box.x2() < box.x1() || box.y2() < box.y1() ? 0 : 1;
  return MakeBox(box.x1() - origin, box.y1() - origin,
                 box.x2() - origin + last_pixel,
                 box.y2() - origin + last_pixel);
}

}  // namespace

absl::StatusOr<VocSet> ReadVoc(std::span<const fs::path> files,
                               const ReadOptions& options, Findings* findings) {
  FRCNN_REQUIRE(options.voc_origin.value_or(0) == 0 || options.voc_origin == 1,
                "--voc_origin must be 0 or 1");
  Findings own;
  VocSet set;
  FRCNN_ASSIGN_OR_RETURN(
      set.roidb, ReadAnnotations(files, ParseAnnotation, options.class_case,
                                 findings ? *findings : own));
  FRCNN_RETURN_IF_ERROR(own.status());
  set.origin = options.voc_origin.value_or(FindOrigin(set.roidb));
  for (roidb::Image& image : *set.roidb.mutable_images()) {
    for (roidb::Object& object : *image.mutable_objects())
      *object.mutable_box() = ToContinuous(object.box(), set.origin);
  }
  return set;
}

bool MayBeVoc(const fs::path& file) {
  const std::string root = XmlRoot(file);
  return root.empty() || root == "annotation";
}

}  // namespace frcnn
