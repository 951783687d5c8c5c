#include "frcnn/data/video/mot.h"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string_view>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/records.h"
#include "frcnn/data/text.h"
#include "frcnn/data/video/frame_files.h"
#include "frcnn/data/video/mot_text.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

// A person on a vehicle, a static person, a distractor and a reflection.
constexpr std::array kDistractors = {2, 7, 8, 12};
// MOT20 adds vehicles without motors.
constexpr int kMot20Distractor = 6;

// The lines that are not blank, of a file that may be absent.
absl::StatusOr<std::vector<std::string>> OptionalLines(const fs::path& path) {
  std::vector<std::string> lines;
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (absl::IsNotFound(text.status())) return lines;
  FRCNN_RETURN_IF_ERROR(text.status());
  const auto keep = [&](std::string_view line) {
    if (!line.empty()) lines.emplace_back(line);
    return absl::OkStatus();
  };
  FRCNN_RETURN_IF_ERROR(WithContext(ForEachLine(*text, keep), path.string()));
  return lines;
}

// 0 stands for a number that is not given.
struct SequenceInfo {
  fs::path pictures = "img1";
  int length = 0;
  int width = 0;
  int height = 0;
};

absl::StatusOr<SequenceInfo> ReadInfo(const fs::path& path) {
  FRCNN_ASSIGN_OR_RETURN(const auto lines, OptionalLines(path));
  SequenceInfo info;
  const std::map<std::string, int*> numbers = {{"seqlength", &info.length},
                                               {"imwidth", &info.width},
                                               {"imheight", &info.height}};
  for (const std::string& line : lines) {
    const std::pair<std::string_view, std::string_view> setting =
        absl::StrSplit(line, absl::MaxSplits('=', 1));
    const std::string key = absl::AsciiStrToLower(TrimName(setting.first));
    const std::string_view value = TrimName(setting.second);
    if (key == "imdir") info.pictures = PortablePath(std::string(value));
    if (const auto number = numbers.find(key); number != numbers.end()) {
      FRCNN_REQUIRE(absl::SimpleAtoi(value, number->second) &&
                        *number->second >= 0 &&
                        *number->second <= kMaxMotFrames,
                    path.string(), ": \"", line,
                    "\" needs a whole number of at most ", kMaxMotFrames);
    }
  }
  return info;
}

// By frame. The pictures may count from 0, or have no numbers.
absl::StatusOr<std::map<int64_t, fs::path>> FindPictures(
    const fs::path& folder) {
  std::map<int64_t, fs::path> pictures;
  if (std::error_code error; !fs::is_directory(folder, error)) return pictures;
  FRCNN_ASSIGN_OR_RETURN(std::vector<FrameFile> files, ListFrames(folder));
  const bool numbered = std::ranges::any_of(
      files, [](const FrameFile& file) { return file.number.has_value(); });
  const int from_zero = std::ranges::count(files, 0, &FrameFile::number) > 0;
  for (const FrameFile& file : files) {
    if (numbered && file.number.value_or(kMaxMotFrames) >= kMaxMotFrames)
      continue;
    const int64_t frame =
        file.number ? *file.number + from_zero : std::ssize(pictures) + 1;
    const auto [other, added] = pictures.emplace(frame, file.path);
    FRCNN_REQUIRE(added, other->second.string(), " and ", file.path.string(),
                  " are both frame ", frame);
  }
  return pictures;
}

absl::Status AddFrames(const fs::path& folder, int last_labelled,
                       roidb::Roidb& roidb) {
  FRCNN_ASSIGN_OR_RETURN(const SequenceInfo info,
                         ReadInfo(folder / "seqinfo.ini"));
  FRCNN_REQUIRE(info.length == 0 || last_labelled <= info.length,
                folder.string(), " has labels for frame ", last_labelled,
                ", but its seqinfo.ini says seqLength=", info.length);
  FRCNN_ASSIGN_OR_RETURN(const auto pictures,
                         FindPictures(folder / info.pictures));
  const int length =
      info.length > 0
          ? info.length
          : std::max<int>(last_labelled,
                          pictures.empty() ? 0 : pictures.rbegin()->first);
  FRCNN_REQUIRE(length > 0, folder.string(), " has no labels and no frames");
  const std::string name = folder.filename();
  for (int frame = 1; frame <= length; ++frame) {
    roidb::Image& image = *roidb.add_images();
    image.mutable_id()->set_text(absl::StrCat(name, "/", frame));
    const auto picture = pictures.find(frame);
    image.set_path(picture != pictures.end()
                       ? picture->second.native()
                       : absl::StrFormat("%s/frame %d of %s",
                                         (folder / info.pictures).native(),
                                         frame, name));
    image.set_width(info.width);
    image.set_height(info.height);
    image.set_sequence(name);
    image.set_frame(frame - 1);
  }
  return absl::OkStatus();
}

// The classes of the boxes that count, up to the highest.
std::vector<std::string> NumberedClasses(std::span<const MotRow> rows) {
  int count = 1;
  for (const MotRow& row : rows) {
    if (row.score != 0) count = std::max(count, row.label);
  }
  if (count == 1) return {"person"};
  std::vector<std::string> names;
  for (int c = 1; c <= count; ++c) names.push_back(absl::StrCat("class ", c));
  return names;
}

}  // namespace

bool IsMotTruth(const fs::path& file) {
  return absl::EqualsIgnoreCase(file.filename().native(), "gt.txt");
}

fs::path MotSequenceFolder(const fs::path& truth) {
  std::error_code error;
  const fs::path folder =
      fs::absolute(truth, error).lexically_normal().parent_path();
  return absl::EqualsIgnoreCase(folder.filename().native(), "gt")
             ? folder.parent_path()
             : folder;
}

absl::StatusOr<roidb::Roidb> ReadMotSequence(const fs::path& truth,
                                             std::vector<std::string>& notes) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<MotRow> rows, ReadMot(truth));
  const fs::path folder = MotSequenceFolder(truth);
  const std::string name = folder.filename();
  roidb::Roidb roidb;
  FRCNN_RETURN_IF_ERROR(
      AddFrames(folder, rows.empty() ? 0 : rows.back().frame, roidb));

  FRCNN_ASSIGN_OR_RETURN(std::vector<std::string> classes,
                         OptionalLines(truth.parent_path() / "labels.txt"));
  const bool named = !classes.empty();
  if (!named) classes = NumberedClasses(rows);
  const bool benchmark = !named && classes.size() == 1;
  for (const std::string& class_name : classes) {
    roidb::Category& category = *roidb.add_categories();
    category.set_name(class_name);
    category.mutable_id()->set_number(roidb.categories_size());
  }

  Tally left_out;
  for (const MotRow& row : rows) {
    roidb::Object object = MotObject(row);
    object.clear_score();
    if (row.score == 0) {
      const bool excuses =
          benchmark
              ? std::ranges::count(kDistractors, row.label) > 0 ||
                    (row.label == kMot20Distractor && name.starts_with("MOT20"))
              : named || row.label <= std::ssize(classes);
      if (!excuses) {
        left_out.Add(absl::StrCat(name, " frame ", row.frame));
        continue;
      }
      object.set_difficult(true);
      if (benchmark) object.set_label(1);
    }
    FRCNN_REQUIRE(object.label() <= std::ssize(classes), truth.string(),
                  " has a box of class ", object.label(), " in frame ",
                  row.frame, ", but labels.txt names only ", classes.size());
    *roidb.mutable_images(row.frame - 1)->add_objects() = std::move(object);
  }
  left_out.Report("Left out", "box", "marked as not counting", notes);
  return roidb;
}

}  // namespace frcnn
