#include "frcnn/data/coco_json.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/records.h"
#include "frcnn/data/rle.h"
#include "simdjson.h"

namespace frcnn {
namespace {

using simdjson::ondemand::json_type;
using Document = simdjson::ondemand::document;
using Value = simdjson::ondemand::value;

// simdjson reports by exception. So does this file, as far as ParseFile.
[[noreturn]] void Fail(const std::string& message) {
  throw std::runtime_error(message);
}

std::string_view Token(Value& value) {
  return absl::StripTrailingAsciiWhitespace(value.raw_json_token());
}

bool Is(Value& value, json_type type) {
  json_type actual{};
  return value.type().get(actual) == simdjson::SUCCESS && actual == type;
}

void Expect(Value& value, json_type type, std::string_view wanted) {
  if (!Is(value, type))
    Fail(absl::StrCat("expected ", wanted, ", not ",
                      Token(value).substr(0, 40)));
  if (value.current_depth() > kMaxNesting)
    Fail(absl::StrCat("nested over ", kMaxNesting, " levels deep"));
}

template <typename Visitor>
void ForEachElement(Value& value, Visitor visit) {
  Expect(value, json_type::array, "a list");
  for (Value element : value.get_array()) visit(element);
}

void Skip(Value& value);

// Calls `visit(key, value)`, which returns false for keys that it does not
// read. A null counts as absent.
template <typename Visitor>
void ForEachField(Value& value, Visitor visit) {
  Expect(value, json_type::object, "an object");
  for (simdjson::ondemand::field field : value.get_object()) {
    const std::string_view key = field.escaped_key();
    if (Token(field.value()) != "null" && !visit(key, field.value()))
      Skip(field.value());
  }
}

// Checks the brackets and depth of a value that is not needed.
void Skip(Value& value) {
  if (Is(value, json_type::array)) {
    ForEachElement(value, Skip);
  } else if (Is(value, json_type::object)) {
    ForEachField(value, [](std::string_view /*key*/, Value& /*field*/) {
      return false;
    });
  }
}

std::string_view Text(Value& value) {
  if (Is(value, json_type::number)) return Token(value);
  Expect(value, json_type::string, "text");
  return value.get_string();
}

// Converters often leave numbers in quotes.
double Number(Value& value) {
  double number = 0;
  if (value.get_double().get(number) == simdjson::SUCCESS) return number;
  const std::string_view token = Token(value);
  if (!Is(value, json_type::string) ||
      !absl::SimpleAtod(Text(value), &number) || !std::isfinite(number)) {
    Fail(absl::StrCat("expected a number, not ", token.substr(0, 40)));
  }
  return number;
}

int Count(Value& value) {
  const double number = Number(value);
  if (number < 0 || number > INT32_MAX)
    Fail(absl::StrCat(number, " is out of range"));
  return static_cast<int>(number);
}

bool Flag(Value& value) {
  return Is(value, json_type::boolean) ? value.get_bool().value()
                                       : Number(value) != 0;
}

// Appends all the numbers in `value`, however they are grouped into lists.
void AppendNumbers(Value& value, std::vector<double>& numbers) {
  if (Is(value, json_type::array)) {
    ForEachElement(value,
                   [&](Value& element) { AppendNumbers(element, numbers); });
  } else {
    numbers.push_back(Number(value));
  }
}

// Valid until the next call. Sharing one buffer saves most allocations.
const std::vector<double>& Numbers(Value& value) {
  thread_local std::vector<double> numbers;
  numbers.clear();
  AppendNumbers(value, numbers);
  return numbers;
}

roidb::Id ParseId(Value& value) {
  roidb::Id id;
  if (Is(value, json_type::string)) {
    id.set_text(Text(value));
    return id;
  }
  std::string_view token = Token(value);
  // Tables with gaps turn integers into floats.
  if (token.ends_with(".0")) token.remove_suffix(2);
  if (int64_t number = 0; absl::SimpleAtoi(token, &number)) {
    id.set_number(number);
  } else {
    Number(value);
    id.set_other_number(token);
  }
  return id;
}

void ParseRuns(Value& value, roidb::RunLengths& runs) {
  ForEachField(value, [&](std::string_view key, Value& field) {
    if (key == "size") {
      std::vector<int> size;
      ForEachElement(field, [&](Value& side) { size.push_back(Count(side)); });
      if (size.size() != 2) Fail("a mask's \"size\" must be [height, width]");
      runs.set_height(size[0]);
      runs.set_width(size[1]);
    } else if (key != "counts") {
      return false;
    } else if (Is(field, json_type::string)) {
      const absl::StatusOr<std::vector<uint32_t>> counts =
          DecodeRunLengths(Text(field));
      if (!counts.ok()) Fail(std::string(counts.status().message()));
      runs.mutable_counts()->Assign(counts->begin(), counts->end());
    } else {
      ForEachElement(field,
                     [&](Value& count) { runs.add_counts(Count(count)); });
    }
    return true;
  });
}

void ParseMask(Value& value, roidb::Object& object) {
  if (Is(value, json_type::object)) {
    ParseRuns(value, *object.mutable_mask()->mutable_runs());
    return;
  }
  // A single ring may come without the list around it.
  roidb::Polygon* bare_ring = nullptr;
  ForEachElement(value, [&](Value& element) {
    if (Is(element, json_type::array)) {
      const std::vector<double>& points = Numbers(element);
      if (points.empty()) return;
      object.mutable_mask()->add_polygons()->mutable_points()->Assign(
          points.begin(), points.end());
    } else {
      if (bare_ring == nullptr)
        bare_ring = object.mutable_mask()->add_polygons();
      bare_ring->add_points(Number(element));
    }
  });
}

CocoEntry ParseEntry(Value& value, bool is_result) {
  CocoEntry entry;
  roidb::Object& object = entry.object;
  ForEachField(value, [&](std::string_view key, Value& field) {
    if (key == "image_id") {
      entry.image_id = IdText(ParseId(field));
    } else if (key == "category_id") {
      entry.category_id = IdText(ParseId(field));
    } else if (key == "bbox") {
      const std::vector<double>& box = Numbers(field);
      if (box.empty()) return true;
      if (box.size() != 4) Fail("\"bbox\" must be [x, y, width, height]");
      *object.mutable_box() =
          MakeBox(box[0], box[1], box[0] + box[2], box[1] + box[3]);
      if (!object.has_area()) object.set_area(box[2] * box[3]);
    } else if (key == "segmentation") {
      ParseMask(field, object);
    } else if (key == "keypoints") {
      const std::vector<double>& points = Numbers(field);
      if (points.size() % 3 != 0)
        Fail("\"keypoints\" must hold x, y and a state for each point");
      object.mutable_keypoints()->Assign(points.begin(), points.end());
    } else if (key == "score" && is_result) {
      object.set_score(Number(field));
    } else if (key == "area" && !is_result) {
      object.set_area(Number(field));
    } else if (key == "iscrowd" && !is_result) {
      if (Flag(field)) object.set_crowd(true);
    } else {
      return false;
    }
    return true;
  });
  if (!object.has_box() && object.has_mask())
    *object.mutable_box() = MaskExtent(object.mask());
  const auto require = [&](bool present, std::string_view key) {
    if (!present)
      Fail(absl::StrCat(is_result ? "a result" : "an annotation", " has no \"",
                        key, "\""));
  };
  require(!entry.image_id.empty(), "image_id");
  require(!entry.category_id.empty(), "category_id");
  require(object.has_box(), "bbox");
  require(object.has_score() || !is_result, "score");
  return entry;
}

void ParseImage(Value& value, roidb::Image& image) {
  ForEachField(value, [&](std::string_view key, Value& field) {
    if (key == "id") {
      *image.mutable_id() = ParseId(field);
    } else if (key == "file_name" || (key == "coco_url" && !image.has_path())) {
      image.set_path(Text(field));
    } else if (key == "width") {
      image.set_width(Count(field));
    } else if (key == "height") {
      image.set_height(Count(field));
    } else {
      return false;
    }
    return true;
  });
  if (!image.has_id()) Fail("an image has no \"id\"");
}

void ParseCategory(Value& value, roidb::Category& category) {
  ForEachField(value, [&](std::string_view key, Value& field) {
    if (key == "id") {
      *category.mutable_id() = ParseId(field);
    } else if (key == "name") {
      category.set_name(TrimName(Text(field)));
    } else if (key == "keypoints") {
      ForEachElement(field, [&](Value& name) {
        category.add_keypoint_names(TrimName(Text(name)));
      });
    } else if (key == "skeleton") {
      ForEachElement(field, [&](Value& pair) {
        ForEachElement(
            pair, [&](Value& point) { category.add_skeleton(Count(point)); });
      });
    } else {
      return false;
    }
    return true;
  });
  if (!category.has_id()) Fail("a category has no \"id\"");
  if (category.name().empty()) category.set_name(IdText(category.id()));
  // COCO counts keypoints from 1, but not every exporter does.
  if (std::ranges::count(category.skeleton(), 0) == 0) {
    for (int& point : *category.mutable_skeleton()) --point;
  }
}

// Calls `parse` on the file's one value.
template <typename Parser>
absl::Status ParseFile(const std::filesystem::path& path, Parser parse) {
  FRCNN_ASSIGN_OR_RETURN(std::string text, ReadFile(path));
  text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  simdjson::ondemand::parser parser;
  Document document;
  const simdjson::error_code error =
      parser.iterate(text.data(), text.size(), text.capacity()).get(document);
  FRCNN_REQUIRE(error != simdjson::UTF8_ERROR, path.string(),
                " is not UTF-8 text; save it as that");
  FRCNN_REQUIRE(error == simdjson::SUCCESS, path.string(),
                " is not valid JSON: ", simdjson::error_message(error));
  std::string problem;
  try {
    Value root = document.get_value();
    parse(root);
    if (document.at_end()) return absl::OkStatus();
    problem = "not valid JSON: more text follows the end";
  } catch (const simdjson::simdjson_error& failure) {
    FRCNN_REQUIRE(
        failure.error() != simdjson::INCOMPLETE_ARRAY_OR_OBJECT, path.string(),
        " is not valid JSON: it is cut short, or text follows its end");
    problem = absl::StrCat("not valid JSON: ", failure.what());
  } catch (const std::runtime_error& failure) {
    problem = failure.what();
  }
  const char* location = nullptr;
  const bool located =
      document.current_location().get(location) == simdjson::SUCCESS;
  const std::string_view before(text.data(),
                                located ? location - text.data() : text.size());
  return absl::InvalidArgumentError(absl::StrCat(
      path.string(), ", line ", std::ranges::count(before, '\n') + 1,
      ", column ", before.size() - before.rfind('\n'), ": ", problem));
}

}  // namespace

absl::StatusOr<CocoFile> ParseCocoFile(const std::filesystem::path& path) {
  CocoFile file;
  bool has_annotations = false;
  FRCNN_RETURN_IF_ERROR(ParseFile(path, [&](Value& root) {
    Expect(root, json_type::object,
           "COCO labels, an object with \"images\" and \"annotations\"");
    ForEachField(root, [&](std::string_view key, Value& list) {
      if (key == "images") {
        ForEachElement(list, [&](Value& image) {
          ParseImage(image, *file.roidb.add_images());
        });
      } else if (key == "categories") {
        ForEachElement(list, [&](Value& item) {
          ParseCategory(item, *file.roidb.add_categories());
        });
      } else if (key == "annotations") {
        has_annotations = true;
        ForEachElement(list, [&](Value& item) {
          file.annotations.push_back(ParseEntry(item, /*is_result=*/false));
        });
      } else {
        return false;
      }
      return true;
    });
  }));
  const std::string_view missing = file.roidb.images().empty() ? "images"
                                   : !has_annotations          ? "annotations"
                                   : file.roidb.categories().empty()
                                       ? "categories"
                                       : "";
  FRCNN_REQUIRE(missing.empty(), path.string(),
                " is not COCO labels: it has no \"", missing, "\"");
  return file;
}

absl::Status ParseCocoResults(const std::filesystem::path& path,
                              absl::FunctionRef<void(CocoEntry)> take) {
  return ParseFile(path, [&](Value& root) {
    Expect(root, json_type::array, "COCO results, a list of detections");
    ForEachElement(
        root, [&](Value& item) { take(ParseEntry(item, /*is_result=*/true)); });
  });
}

std::string IdJson(const roidb::Id& id) {
  if (!id.has_text()) return IdText(id);
  simdjson::builder::string_builder builder;
  builder.escape_and_append_with_quotes(std::string_view(id.text()));
  return std::string(builder.view().value_unsafe());
}

}  // namespace frcnn
