#include "frcnn/base/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "frcnn/base/status.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

absl::Status Failure(std::string_view action, const fs::path& path,
                     int error = errno) {
  return absl::ErrnoToStatus(
      error, absl::StrCat("cannot ", action, " ", path.string()));
}

// Returns false, with errno set, on failure.
bool WriteAll(int descriptor, std::span<const std::string_view> pieces) {
  for (std::string_view piece : pieces) {
    while (!piece.empty()) {
      const ssize_t written = write(descriptor, piece.data(), piece.size());
      if (written < 0 && errno != EINTR) return false;
      if (written > 0) piece.remove_prefix(written);
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return Failure("read", path);
  const absl::Cleanup closer = [&] { close(descriptor); };
  std::error_code no_size;
  const uintmax_t expected = fs::file_size(path, no_size);
  // The spare byte lets the read that finds the end do so without growing.
  std::string contents(no_size ? 4096 : expected + 1, '\0');
  size_t size = 0;
  while (true) {
    if (size == contents.size()) contents.resize(2 * size);
    const ssize_t count =
        read(descriptor, contents.data() + size, contents.size() - size);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return Failure("read", path);
    if (count > 0) size += count;
  }
  contents.resize(size);
  return contents;
}

absl::Status CreateDirectories(const fs::path& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  return error ? Failure("create the folder", path, error.value())
               : absl::OkStatus();
}

absl::Status WriteFile(const fs::path& path,
                       std::span<const std::string_view> pieces) {
  FRCNN_RETURN_IF_ERROR(CreateDirectories(path.parent_path()));
  std::error_code error;
  const bool in_place = fs::is_other(path, error);
  // Renaming over a link would replace the link, not its file.
  const fs::path target = !in_place && fs::is_symlink(path, error)
                              ? fs::weakly_canonical(path, error)
                              : path;
  const fs::path written =
      in_place ? path
               : fs::path(absl::StrCat(target.string(), ".", getpid(),
                                       kPartialSuffix));
  const int descriptor =
      open(written.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) return Failure("write", path);
  const absl::Cleanup closer = [&] { close(descriptor); };
  if (WriteAll(descriptor, pieces) &&
      (in_place || (fsync(descriptor) == 0 &&
                    rename(written.c_str(), target.c_str()) == 0))) {
    return absl::OkStatus();
  }
  absl::Status failure = Failure("write", path);
  if (!in_place) fs::remove(written, error);
  return failure;
}

absl::Status WriteFile(const fs::path& path, std::string_view contents) {
  return WriteFile(path, std::span(&contents, 1));
}

}  // namespace frcnn
