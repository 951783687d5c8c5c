#ifndef FRCNN_DATA_VIDEO_PARTIAL_FILE_H_
#define FRCNN_DATA_VIDEO_PARTIAL_FILE_H_

#include <filesystem>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace frcnn {

// For a file that is too long to build in memory: it is written under another
// name, and takes its place only once it is whole.
class PartialFile {
 public:
  // Makes the folder of `target`, and an empty file there.
  static absl::StatusOr<PartialFile> Create(
      const std::filesystem::path& target);

  PartialFile(PartialFile&& other) noexcept;
  // Removes the file, unless it was committed.
  ~PartialFile();

  // Where to write. It has the target's extension.
  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& target() const { return target_; }

  absl::Status Commit();

 private:
  PartialFile() = default;

  std::filesystem::path path_;
  std::filesystem::path target_;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_PARTIAL_FILE_H_
