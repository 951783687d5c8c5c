#include "frcnn/data/roidb_file.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <system_error>

#include "frcnn/base/file.h"
#include "frcnn/base/status.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

// With a slash at its end.
std::string FolderOf(const fs::path& file) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(file, error), error).parent_path() /
         "";
}

template <typename Change>
void ChangePaths(roidb::File& file, Change change) {
  for (roidb::File::Split& split : *file.mutable_splits()) {
    for (roidb::Image& image : *split.mutable_roidb()->mutable_images()) {
      if (!image.has_encoded()) image.set_path(change(image.path()));
    }
  }
}

}  // namespace

absl::StatusOr<roidb::File> ReadRoidbFile(const fs::path& path) {
  FRCNN_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  roidb::File file;
  const bool parsed = file.ParseFromString(bytes);
  FRCNN_REQUIRE(!parsed || file.format_version() <= kRoidbVersion,
                path.string(), " has format version ", file.format_version(),
                ", and this program reads up to ", kRoidbVersion,
                "; update it, or save the data set again");
  FRCNN_REQUIRE(
      parsed && file.format_version() > 0 && !file.splits().empty() &&
          std::ranges::none_of(file.splits(),
                               [](const roidb::File::Split& split) {
                                 return split.roidb().images().empty();
                               }),
      path.string(), " is damaged, or is not a saved roidb");
  const fs::path folder = FolderOf(path);
  ChangePaths(file, [&](const std::string& image) {
    return (folder / image).native();
  });
  return file;
}

absl::Status WriteRoidbFile(const fs::path& path, roidb::File file) {
  const std::string folder = FolderOf(path);
  ChangePaths(file, [&](const std::string& image) {
    std::error_code error;
    const std::string whole = fs::absolute(image, error);
    return whole.substr(whole.starts_with(folder) ? folder.size() : 0);
  });
  // The version goes last, so that a file that is cut short has none.
  file.clear_format_version();
  roidb::File version;
  version.set_format_version(kRoidbVersion);
  std::string splits;
  FRCNN_REQUIRE(file.SerializeToString(&splits), "cannot write ", path.string(),
                ": a roidb holds at most 2 GB");
  return WriteFile(path, std::array<std::string_view, 2>{
                             splits, version.SerializeAsString()});
}

}  // namespace frcnn
