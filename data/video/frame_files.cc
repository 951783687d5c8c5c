#include "frcnn/data/video/frame_files.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/image_file.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDigits = "0123456789";

std::optional<int64_t> LastNumber(std::string_view name) {
  name = name.substr(0, name.find_last_of(kDigits) + 1);
  name.remove_prefix(name.find_last_not_of(kDigits) + 1);
  int64_t number = 0;
  if (!absl::SimpleAtoi(name, &number)) return std::nullopt;
  return number;
}

// `name` with every number padded to one width.
std::string SortKey(std::string_view name) {
  constexpr size_t kWidth = 20;
  std::string key;
  while (!name.empty()) {
    const size_t digits =
        std::min(name.find_first_not_of(kDigits), name.size());
    if (digits > 0 && digits < kWidth) key.append(kWidth - digits, '0');
    const size_t length = std::max<size_t>(digits, 1);
    key += name.substr(0, length);
    name.remove_prefix(length);
  }
  return absl::AsciiStrToLower(key);
}

}  // namespace

absl::StatusOr<std::vector<FrameFile>> ListFrames(const fs::path& folder) {
  FRCNN_ASSIGN_OR_RETURN(std::vector<fs::path> files,
                         ListFiles(folder, /*depth=*/0));
  std::multimap<std::string, FrameFile> sorted;
  for (fs::path& file : files) {
    if (!HasImageExtension(file)) continue;
    const std::string stem = file.stem();
    sorted.emplace(SortKey(stem), FrameFile{std::move(file), LastNumber(stem)});
  }
  std::vector<FrameFile> frames;
  frames.reserve(sorted.size());
  for (auto& [key, frame] : sorted) frames.push_back(std::move(frame));
  return frames;
}

absl::Status CheckNoFrameIsMissing(std::span<const FrameFile> frames) {
  std::vector<int64_t> steps;
  std::map<int64_t, size_t> uses;
  for (size_t i = 1; i < frames.size(); ++i) {
    const std::optional<int64_t> before = frames[i - 1].number;
    const std::optional<int64_t> after = frames[i].number;
    steps.push_back(before && after ? *after - *before : 0);
    ++uses[steps.back()];
  }
  // Names that are times, or no numbers at all, have no usual step.
  const auto usual = std::ranges::find_if(uses, [&](const auto& use) {
    return use.first > 0 && 2 * use.second >= steps.size();
  });
  if (usual == uses.end()) return absl::OkStatus();
  const int64_t step = usual->first;
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::string before = frames[i].path.filename();
    const std::string after = frames[i + 1].path.filename();
    FRCNN_REQUIRE(steps[i] > 0, frames[i].path.parent_path().string(),
                  " holds more than one video's frames: ", after,
                  " does not follow on from ", before);
    // Times in whole units may be off by one.
    const int64_t missing = steps[i] / step - 1;
    FRCNN_REQUIRE(missing <= 0, frames[i].path.parent_path().string(), ": ",
                  missing, missing == 1 ? " frame is" : " frames are",
                  " missing between ", before, " and ", after,
                  "; restore them, or number the frames without gaps");
  }
  return absl::OkStatus();
}

}  // namespace frcnn
