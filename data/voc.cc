#include "frcnn/data/voc.h"

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cwctype>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "pugixml.hpp"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

// One file, with boxes as written and no labels yet.
struct Annotation {
  roidb::Image image;
  // One for each object.
  std::vector<std::string> class_names;
};

class NestingCheck : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& node) override {
    return node.type() != pugi::node_element || depth() < kMaxNesting;
  }
};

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
  FRCNN_REQUIRE(pugi::as_utf8(pugi::as_wide(name)) == name,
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
  const pugi::xml_parse_result parsed = document.load_buffer(
      xml.data(), xml.size(), pugi::parse_default | pugi::parse_trim_pcdata);
  FRCNN_REQUIRE(parsed.status == pugi::status_ok, "not valid XML at line ",
                std::ranges::count(xml.substr(0, parsed.offset), '\n') + 1,
                ": ", parsed.description());
  NestingCheck nesting;
  FRCNN_REQUIRE(document.traverse(nesting), "nested over ", kMaxNesting,
                " levels deep");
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

absl::Status ReadAnnotation(const fs::path& file, Annotation& annotation) {
  FRCNN_ASSIGN_OR_RETURN(const std::string xml, ReadFile(file));
  annotation.image.mutable_id()->set_text(file.stem().native());
  absl::Status status = ParseAnnotation(xml, annotation);
  if (!status.ok()) {
    annotation.image.clear_objects();
    annotation.class_names.clear();
  }
  return status;
}

int FindOrigin(std::span<const Annotation> annotations) {
  for (const Annotation& annotation : annotations) {
    for (const roidb::Object& object : annotation.image.objects()) {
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

std::wstring FoldCase(const std::string& name) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::wstring folded = pugi::as_wide(name);
  for (wchar_t& letter : folded)
    letter = unicode ? towlower_l(letter, unicode) : std::towlower(letter);
  return folded;
}

// Adds the categories to `roidb`, and returns the label of each spelling.
// Merged spellings take the commonest.
absl::StatusOr<std::map<std::string, int>> ListClasses(
    std::span<const fs::path> files, std::span<const Annotation> annotations,
    ClassCase class_case, roidb::Roidb& roidb) {
  struct Use {
    int64_t count = 0;
    size_t file = 0;
  };
  std::map<std::string, Use> uses;
  for (size_t i = 0; i < files.size(); ++i) {
    for (const std::string& name : annotations[i].class_names) {
      ++uses.try_emplace(name, Use{.file = i}).first->second.count;
    }
  }
  std::map<std::wstring, std::string> commonest;
  for (const auto& [name, use] : uses) {
    std::string& rival =
        commonest.try_emplace(FoldCase(name), name).first->second;
    FRCNN_REQUIRE(
        rival == name || class_case != ClassCase::kRefuse, "the classes \"",
        rival, "\" (in ", files[uses.at(rival).file].string(), ") and \"", name,
        "\" (in ", files[use.file].string(),
        ") differ only by case; pass --class_case=merge or --class_case=keep");
    if (use.count > uses.at(rival).count) rival = name;
  }
  std::map<std::string, int> labels;
  for (const auto& [name, use] : uses) {
    if (class_case == ClassCase::kMerge && commonest.at(FoldCase(name)) != name)
      continue;
    roidb::Category& category = *roidb.add_categories();
    category.set_name(name);
    category.mutable_id()->set_number(roidb.categories_size());
    labels[name] = roidb.categories_size();
  }
  for (const auto& [name, use] : uses)
    labels.emplace(name, labels.at(commonest.at(FoldCase(name))));
  return labels;
}

}  // namespace

absl::StatusOr<VocSet> ReadVoc(std::span<const fs::path> files,
                               const ReadOptions& options, Findings* findings) {
  FRCNN_REQUIRE(options.voc_origin.value_or(0) == 0 || options.voc_origin == 1,
                "--voc_origin must be 0 or 1");
  std::vector<Annotation> annotations(files.size());
  std::vector<absl::Status> statuses(files.size());
  ParallelFor(std::ssize(files), [&](int64_t i) {
    statuses[i] = ReadAnnotation(files[i], annotations[i]);
  });
  Findings own;
  RefuseUnreadable(files, statuses, findings ? *findings : own);
  FRCNN_RETURN_IF_ERROR(own.status());

  VocSet set{.origin = options.voc_origin.value_or(FindOrigin(annotations))};
  FRCNN_ASSIGN_OR_RETURN(
      const auto labels,
      ListClasses(files, annotations, options.class_case, set.roidb));
  for (Annotation& annotation : annotations) {
    for (int i = 0; i < annotation.image.objects_size(); ++i) {
      roidb::Object& object = *annotation.image.mutable_objects(i);
      object.set_label(labels.at(annotation.class_names[i]));
      *object.mutable_box() = ToContinuous(object.box(), set.origin);
    }
    *set.roidb.add_images() = std::move(annotation.image);
  }
  return set;
}

bool MayBeVoc(const fs::path& file) {
  pugi::xml_document document;
  return document.load_file(file.c_str(), pugi::parse_minimal).status !=
             pugi::status_ok ||
         !document.child("annotation").empty();
}

}  // namespace frcnn
