#ifndef FRCNN_DATA_FOLDER_H_
#define FRCNN_DATA_FOLDER_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace frcnn {

inline constexpr int kMaxFolderDepth = 6;

// The files in `folder` and in up to `depth` levels of folders below it,
// sorted. Follows links. Skips hidden names, __MACOSX and subfolders that
// cannot be read.
absl::StatusOr<std::vector<std::filesystem::path>> ListFiles(
    const std::filesystem::path& folder, int depth = kMaxFolderDepth);

// The first `size` bytes of `file`, or as many as can be read.
std::string ReadHead(const std::filesystem::path& file, size_t size);

// In lower case, with its dot.
std::string ExtensionOf(const std::filesystem::path& path);

// `text` as a path, whether it was written with slashes or backslashes.
std::filesystem::path PortablePath(std::string text);

}  // namespace frcnn

#endif  // FRCNN_DATA_FOLDER_H_
