// Whole-file reads and atomic writes. Errors name the path and the cause.

#ifndef FRCNN_BASE_FILE_H_
#define FRCNN_BASE_FILE_H_

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace frcnn {

// What a file's name ends in while it is being written.
inline constexpr std::string_view kPartialSuffix = ".partial";

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// Makes `path` and its parents, if they are not there.
absl::Status CreateDirectories(const std::filesystem::path& path);

// Replaces `path` with `pieces`, joined, and makes its folder if needed. After
// an error, a crash or a power cut, `path` holds all the old bytes or all the
// new ones. A device or pipe, such as /dev/stdout, is simply written to.
absl::Status WriteFile(const std::filesystem::path& path,
                       std::span<const std::string_view> pieces);
absl::Status WriteFile(const std::filesystem::path& path,
                       std::string_view contents);

}  // namespace frcnn

#endif  // FRCNN_BASE_FILE_H_
