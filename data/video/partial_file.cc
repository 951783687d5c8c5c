#include "frcnn/data/video/partial_file.h"

#include <unistd.h>

#include <system_error>
#include <utility>

#include "frcnn/base/file.h"
#include "frcnn/base/status.h"

namespace frcnn {

namespace fs = std::filesystem;

absl::StatusOr<PartialFile> PartialFile::Create(const fs::path& target) {
  std::error_code error;
  FRCNN_REQUIRE(
      !fs::exists(target, error) || fs::is_regular_file(target, error),
      "cannot write ", target.string(), ": it is not a file");
  PartialFile file;
  // Renaming over a link would replace the link, not its file.
  file.target_ = fs::is_symlink(target, error)
                     ? fs::weakly_canonical(target, error)
                     : target;
  file.path_ = fs::path(file.target_)
                   .replace_extension(absl::StrCat(
                       getpid(), kPartialSuffix, target.extension().string()));
  FRCNN_RETURN_IF_ERROR(WriteFile(file.path_, ""));
  return file;
}

PartialFile::PartialFile(PartialFile&& other) noexcept
    : path_(std::exchange(other.path_, {})),
      target_(std::move(other.target_)) {}

PartialFile::~PartialFile() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove(path_, ignored);
}

absl::Status PartialFile::Commit() {
  std::error_code error;
  fs::rename(path_, target_, error);
  if (error)
    return absl::ErrnoToStatus(error.value(),
                               "cannot write " + target_.string());
  path_.clear();
  return absl::OkStatus();
}

}  // namespace frcnn
