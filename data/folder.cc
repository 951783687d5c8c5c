#include "frcnn/data/folder.h"

#include <algorithm>
#include <fstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

// Whether `link` leads back to a folder on the way to it.
bool IsLoop(const fs::path& link) {
  std::error_code error;
  for (fs::path above = fs::absolute(link, error).parent_path();
       above.has_relative_path(); above = above.parent_path()) {
    if (fs::equivalent(above, link, error)) return true;
  }
  return false;
}

std::error_code Walk(const fs::path& folder, int depth,
                     std::vector<fs::path>& files) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "__MACOSX") continue;
    std::error_code ignored;
    if (entry->is_regular_file(ignored)) {
      files.push_back(entry->path());
    } else if (depth > 0 && entry->is_directory(ignored) &&
               !(entry->is_symlink(ignored) && IsLoop(entry->path()))) {
      ignored = Walk(entry->path(), depth - 1, files);
    }
  }
  return error;
}

}  // namespace

absl::StatusOr<std::vector<fs::path>> ListFiles(const fs::path& folder,
                                                int depth) {
  std::vector<fs::path> files;
  if (const std::error_code error = Walk(folder, depth, files)) {
    return absl::ErrnoToStatus(error.value(),
                               absl::StrCat("cannot list ", folder.string()));
  }
  std::ranges::sort(files, {}, &fs::path::native);
  return files;
}

std::string ReadHead(const fs::path& file, size_t size) {
  std::string head(size, '\0');
  std::ifstream stream(file, std::ios::binary);
  head.resize(stream.read(head.data(), std::ssize(head)).gcount());
  return head;
}

std::string ExtensionOf(const fs::path& path) {
  return absl::AsciiStrToLower(path.extension().native());
}

fs::path PortablePath(std::string text) {
  std::ranges::replace(text, '\\', '/');
  return text;
}

}  // namespace frcnn
