#include "frcnn/data/yolo_text.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "frcnn/base/status.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/records.h"
#include "frcnn/data/rle.h"
#include "frcnn/data/text.h"

namespace frcnn {
namespace {

absl::Status ParseNumbers(std::string_view line, std::vector<double>& numbers) {
  // Far beyond any image, and small enough that no product overflows a float.
  constexpr double kLargest = 1e9;
  numbers.clear();
  for (const std::string_view word :
       absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
    double& number = numbers.emplace_back();
    FRCNN_REQUIRE(
        absl::SimpleAtod(word, &number) && std::abs(number) <= kLargest, "\"",
        absl::CHexEscape(word.substr(0, 40)),
        "\" is not a number; a row is like \"0 0.5 0.5 0.25 0.1\"");
  }
  return absl::OkStatus();
}

void SetBox(std::span<const double> values, roidb::Object& object) {
  const double x = values[0], y = values[1];
  const double half_width = values[2] / 2, half_height = values[3] / 2;
  *object.mutable_box() =
      MakeBox(x - half_width, y - half_height, x + half_width, y + half_height);
}

void SetKeypoints(std::span<const double> values, int columns,
                  roidb::Object& object) {
  for (size_t i = 0; i < values.size(); i += columns) {
    const double x = values[i], y = values[i + 1];
    // With no state, a point that was not labelled is at 0, 0 or below.
    const double implied = x < 0 || y < 0 || (x == 0 && y == 0) ? 0 : 2;
    for (const double value : {x, y, columns == 3 ? values[i + 2] : implied})
      object.add_keypoints(static_cast<float>(value));
  }
}

// Whether every third value after the box is 0, 1 or 2, and so a state.
bool LooksLikePose(std::span<const double> values) {
  if (values.size() % 3 != 1) return false;
  bool any_visible = false;
  for (size_t i = 6; i < values.size(); i += 3) {
    if (values[i] != 0 && values[i] != 1 && values[i] != 2) return false;
    any_visible = any_visible || values[i] == 2;
  }
  return any_visible;
}

absl::Status ParseRow(std::span<const double> row, int classes, YoloPose pose,
                      roidb::Object& object) {
  FRCNN_REQUIRE(row[0] >= 0 && row[0] < classes && row[0] == std::floor(row[0]),
                "the class is ", row[0], ", but classes count from 0 to ",
                classes - 1);
  object.set_label(static_cast<int>(row[0]) + 1);
  const std::span<const double> values = row.subspan(1);
  const int64_t count = std::ssize(values);
  if (count == 4 || count == 5) {
    SetBox(values, object);
  } else if (pose.keypoints > 0) {
    const int64_t wanted = 4 + int64_t{pose.keypoints} * pose.columns;
    FRCNN_REQUIRE(count == wanted, "the row has ", count + 1,
                  " numbers, but kpt_shape makes that ", wanted + 1);
    SetBox(values, object);
    SetKeypoints(values.subspan(4), pose.columns, object);
  } else {
    FRCNN_REQUIRE(!LooksLikePose(values),
                  "the row seems to hold keypoints; add \"kpt_shape: [",
                  (count - 4) / 3, ", 3]\" to data.yaml");
    FRCNN_REQUIRE(count >= 6 && count % 2 == 0, "the row has ", count + 1,
                  " numbers; after the class, a box has 4 and a polygon has 2 "
                  "for each corner");
    object.mutable_mask()->add_polygons()->mutable_points()->Assign(
        values.begin(), values.end());
    *object.mutable_box() = MaskExtent(object.mask());
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ParseYoloLabels(std::string_view text, int classes, YoloPose pose,
                             roidb::Image& image) {
  std::vector<double> row;
  return ForEachLine(text, [&](std::string_view line) -> absl::Status {
    if (line.empty() || line.starts_with('#')) return absl::OkStatus();
    FRCNN_REQUIRE(image.objects_size() < kMaxObjectsPerImage,
                  "over the limit of ", kMaxObjectsPerImage, " objects");
    FRCNN_RETURN_IF_ERROR(ParseNumbers(line, row));
    return ParseRow(row, classes, pose, *image.add_objects());
  });
}

bool StartsLikeYoloLabels(std::string_view text) {
  text = TrimName(text);
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  // Decimal commas pass here, so that the reader gets to name them.
  const std::vector<std::string_view> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  return words.size() >= 5 && line.find_first_not_of("0123456789.,eE+- \t") ==
                                  std::string_view::npos;
}

void ScaleYoloLabels(int width, int height, roidb::Image& image) {
  const auto scale = [&](auto& values, int stride) {
    for (int i = 0; i + 1 < values.size(); i += stride) {
      values[i] *= width;
      values[i + 1] *= height;
    }
  };
  for (roidb::Object& object : *image.mutable_objects()) {
    const roidb::Box& box = object.box();
    *object.mutable_box() = MakeBox(box.x1() * width, box.y1() * height,
                                    box.x2() * width, box.y2() * height);
    scale(*object.mutable_keypoints(), 3);
    if (object.has_mask())
      scale(*object.mutable_mask()->mutable_polygons(0)->mutable_points(), 2);
  }
}

absl::StatusOr<std::vector<std::string>> ParseYoloNames(std::string_view text) {
  std::vector<std::string> names;
  bool after_blank = false;
  FRCNN_RETURN_IF_ERROR(
      ForEachLine(text, [&](std::string_view line) -> absl::Status {
        after_blank = after_blank || line.empty();
        if (line.empty()) return absl::OkStatus();
        FRCNN_REQUIRE(!after_blank,
                      "a blank line comes before this name, so its number is "
                      "in doubt; remove the line, or give it a name");
        FRCNN_REQUIRE(IsUtf8(line), "not UTF-8 text; save the file as that");
        names.emplace_back(line);
        return absl::OkStatus();
      }));
  return names;
}

}  // namespace frcnn
