#include "frcnn/data/video/mot_text.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/records.h"
#include "frcnn/data/text.h"

namespace frcnn {
namespace {

enum Column { kFrame, kId, kLeft, kTop, kWidth, kHeight, kScore, kClass };
// Ten columns end in world coordinates, unless this one is -1.
constexpr size_t kWorldZ = 9;
constexpr int kMaxClass = 100'000;
// Doubles hold every whole number up to this.
constexpr double kLargest = 0x1p53;

using Cells = std::vector<double>;

bool IsWhole(double value) { return value == std::floor(value); }

// An empty line or a comment has no cells.
absl::Status ParseCells(std::string_view line, Cells& cells) {
  cells.clear();
  line = line.substr(0, line.find_last_not_of(",; ") + 1);
  if (line.empty() || line.starts_with('#')) return absl::OkStatus();
  // A comma comes last, since it may be a decimal one.
  char separator = ' ';
  for (const char candidate : {',', '\t', ';'}) {
    if (line.find(candidate) != std::string_view::npos) separator = candidate;
  }
  for (std::string_view cell : absl::StrSplit(line, separator)) {
    if (cell.empty() && separator == ' ') continue;
    cell = absl::StripAsciiWhitespace(cell);
    cell = absl::StripSuffix(absl::StripPrefix(cell, "\""), "\"");
    double& value = cells.emplace_back();
    FRCNN_REQUIRE(absl::SimpleAtod(cell, &value) && std::abs(value) <= kLargest,
                  "column ", cells.size(), " is \"", cell.substr(0, 30),
                  "\", not a number; MOTChallenge files hold only rows of "
                  "frame, id, left, top, width, height, score");
  }
  return absl::OkStatus();
}

absl::StatusOr<MotRow> ToRow(const Cells& cells, size_t columns) {
  FRCNN_REQUIRE(cells.size() > kHeight, "there are ", cells.size(),
                " columns; a row needs frame, id, left, top, width, height");
  FRCNN_REQUIRE(cells.size() == columns, "there are ", cells.size(),
                " columns, but the first row has ", columns);
  FRCNN_REQUIRE(IsWhole(cells[kFrame]) && cells[kFrame] >= 1 &&
                    cells[kFrame] <= kMaxMotFrames,
                "the frame is ", cells[kFrame], ", but frames count from 1 to ",
                kMaxMotFrames);
  FRCNN_REQUIRE(IsWhole(cells[kId]), "the id ", cells[kId],
                " is not a whole number");
  const bool has_class = columns > kClass && IsWhole(cells[kClass]) &&
                         cells[kClass] >= 1 && cells[kClass] <= kMaxClass &&
                         (columns <= kWorldZ || cells[kWorldZ] == -1);
  return MotRow{.frame = static_cast<int>(cells[kFrame]),
                .id = static_cast<int64_t>(cells[kId]),
                .left = cells[kLeft],
                .top = cells[kTop],
                .width = cells[kWidth],
                .height = cells[kHeight],
                .score = columns > kScore ? cells[kScore] : 1,
                .label = has_class ? static_cast<int>(cells[kClass]) : 0};
}

}  // namespace

absl::StatusOr<std::vector<MotRow>> ParseMot(std::string_view text) {
  std::vector<MotRow> rows;
  size_t columns = 0;
  Cells cells;
  FRCNN_RETURN_IF_ERROR(
      ForEachLine(text, [&](std::string_view line) -> absl::Status {
        FRCNN_RETURN_IF_ERROR(ParseCells(line, cells));
        if (cells.empty()) return absl::OkStatus();
        if (rows.empty()) columns = cells.size();
        FRCNN_ASSIGN_OR_RETURN(rows.emplace_back(), ToRow(cells, columns));
        return absl::OkStatus();
      }));
  const bool unscored =
      std::ranges::count(rows, -1, &MotRow::score) == std::ssize(rows);
  const bool unlabelled = std::ranges::count(rows, 0, &MotRow::label) > 0;
  for (MotRow& row : rows) {
    if (unscored) row.score = 1;
    if (unlabelled) row.label = 0;
  }
  if (!std::ranges::is_sorted(rows, {}, &MotRow::frame))
    std::ranges::stable_sort(rows, {}, &MotRow::frame);
  return rows;
}

absl::StatusOr<std::vector<MotRow>> ReadMot(const std::filesystem::path& path) {
  FRCNN_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  absl::StatusOr<std::vector<MotRow>> rows = ParseMot(text);
  FRCNN_RETURN_IF_ERROR(WithContext(rows.status(), path.string()));
  return rows;
}

roidb::Object MotObject(const MotRow& row) {
  roidb::Object object;
  object.set_label(std::max(row.label, 1));
  const double x = row.left - 1;
  const double y = row.top - 1;
  *object.mutable_box() = MakeBox(x, y, x + row.width, y + row.height);
  object.set_score(row.score);
  if (row.id >= 0) object.set_track(row.id);
  return object;
}

std::string MotLine(int frame, const roidb::Object& object, bool with_label) {
  const roidb::Box& box = object.box();
  return absl::StrCat(frame, ",", object.has_track() ? object.track() : -1, ",",
                      box.x1() + 1, ",", box.y1() + 1, ",", box.x2() - box.x1(),
                      ",", box.y2() - box.y1(), ",", object.score(), ",",
                      with_label ? object.label() : -1, ",-1,-1\n");
}

}  // namespace frcnn
