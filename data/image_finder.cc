#include "frcnn/data/image_finder.h"

#include <algorithm>
#include <compare>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/image_file.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

constexpr int kLevelsAbove = 2;

std::string Key(const fs::path& name) {
  return absl::AsciiStrToLower(
      (HasImageExtension(name) ? name.stem() : name.filename()).native());
}

bool IsImageFolder(const fs::path& name) {
  return absl::StrContainsIgnoreCase(name.native(), "image") ||
         absl::StrContainsIgnoreCase(name.native(), "img");
}

// The last kind of split that a part of `path` names, or "".
std::string_view KindOfPath(const fs::path& path) {
  std::string_view kind;
  for (const fs::path& part : path) {
    if (const std::string_view found = SplitKind(part.native()); !found.empty())
      kind = found;
  }
  return kind;
}

// How well a file fits a name, with the weightiest evidence first.
struct Fit {
  bool same_extension;
  // How many of the folders that the name gives it is in.
  int named_folders;
  // How many of its folders the annotation's path has too, or shares a split
  // with.
  int shared_folders;
  bool same_case;
  bool beside_annotation;
  bool in_image_folder;

  auto operator<=>(const Fit&) const = default;
};

// The images under one folder, by name.
class ImageIndex {
 public:
  ImageIndex(fs::path root, std::span<const fs::path> files)
      : root_(std::move(root)) {
    for (const fs::path& file : files) {
      if (HasImageExtension(file)) files_[Key(file)].push_back(file);
    }
  }

  // Empty if no file fits.
  absl::StatusOr<std::string> Find(const fs::path& name,
                                   const fs::path& annotation) const {
    const auto candidates = files_.find(Key(name));
    if (candidates == files_.end()) return "";
    std::vector<std::pair<Fit, const std::string*>> fits;
    for (const std::string& file : candidates->second) {
      if (const std::optional<Fit> fit = Judge(file, name, annotation))
        fits.emplace_back(*fit, &file);
    }
    if (fits.empty()) return "";
    const auto& [best_fit, best] = *std::ranges::max_element(
        fits, {}, [](const auto& fit) { return fit.first; });
    for (const auto& [fit, file] : fits) {
      std::error_code error;
      FRCNN_REQUIRE(
          file == best || fit < best_fit || fs::equivalent(*file, *best, error),
          annotation.string(), ": the image ", name.string(), " could be ",
          *best, " or ", *file, "; move one of them away");
    }
    return *best;
  }

 private:
  std::optional<Fit> Judge(const fs::path& file, const fs::path& name,
                           const fs::path& annotation) const {
    const fs::path folders = file.parent_path().lexically_relative(root_);
    const fs::path source = annotation.lexically_relative(root_);
    Fit fit{.same_extension = ExtensionOf(file) == ExtensionOf(name),
            .same_case = file.filename() == name.filename(),
            .beside_annotation = file.parent_path() == annotation.parent_path(),
            .in_image_folder = std::ranges::any_of(folders, IsImageFolder)};
    for (fs::path named = name.parent_path(), actual = file.parent_path();
         named.has_filename() && named.filename() == actual.filename();
         named = named.parent_path(), actual = actual.parent_path()) {
      ++fit.named_folders;
    }
    for (const fs::path& folder : folders) {
      const std::string_view kind = SplitKind(folder.native());
      if (!kind.empty() && kind == KindOfPath(source)) ++fit.shared_folders;
      if (std::ranges::count(source, folder) > 0 ||
          source.stem().native().ends_with(folder.native())) {
        ++fit.shared_folders;
      }
    }
    // A missing image must not be replaced by its mask, or by another split's
    // namesake.
    if (!fit.same_extension && !fit.beside_annotation && !fit.in_image_folder &&
        name.has_extension()) {
      return std::nullopt;
    }
    const std::string_view own_kind = KindOfPath(source.parent_path());
    const std::string_view its_kind = KindOfPath(folders);
    if (fit.named_folders == 0 && !own_kind.empty() && !its_kind.empty() &&
        own_kind != its_kind)
      return std::nullopt;
    return fit;
  }

  fs::path root_;
  absl::flat_hash_map<std::string, std::vector<std::string>> files_;
};

// The files in `folder`, and under those of its subfolders that are named for
// images or for a split. The rest may be other data sets.
std::vector<fs::path> ListLikelyFiles(const fs::path& folder) {
  std::vector<fs::path> files =
      ListFiles(folder, 0).value_or(std::vector<fs::path>());
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    const fs::path name = entry->path().filename();
    if (!IsImageFolder(name) && SplitKind(name.native()).empty()) continue;
    if (const auto more = ListFiles(entry->path()); more.ok())
      files.insert(files.end(), more->begin(), more->end());
  }
  return files;
}

absl::StatusOr<std::string> FindImage(const ImageIndex& index, Format format,
                                      const fs::path& name,
                                      const fs::path& annotation) {
  if (format == Format::kVoc || format == Format::kLabelme) {
    // Renaming a pair of files leaves <filename> stale, so the pair's name goes
    // first.
    fs::path own_name = annotation.stem();
    if (HasImageExtension(name) && !HasImageExtension(own_name))
      own_name += name.extension();
    FRCNN_ASSIGN_OR_RETURN(std::string file, index.Find(own_name, annotation));
    if (!file.empty()) return file;
  }
  return index.Find(name, annotation);
}

}  // namespace

absl::Status FindImages(const Layout& layout,
                        std::span<const fs::path* const> annotations,
                        roidb::Roidb& roidb) {
  std::vector<absl::StatusOr<std::string>> found(annotations.size());
  FRCNN_ASSIGN_OR_RETURN(std::vector<fs::path> files, ListFiles(layout.root));
  fs::path folder = layout.root;
  for (int level = 0;; ++level) {
    const ImageIndex index(folder, files);
    ParallelFor(std::ssize(found), [&](int64_t i) {
      found[i] =
          FindImage(index, layout.format, PortablePath(roidb.images(i).path()),
                    *annotations[i]);
    });
    const bool any = std::ranges::any_of(
        found, [](const auto& file) { return !file.ok() || !file->empty(); });
    if (any || level == kLevelsAbove) break;
    folder = folder.parent_path();
    files = ListLikelyFiles(folder);
  }
  for (int i = 0; i < roidb.images_size(); ++i) {
    FRCNN_ASSIGN_OR_RETURN(std::string file, std::move(found[i]));
    if (file.empty()) {
      // As written, which may yet lead to a file outside the folders searched.
      const fs::path name = PortablePath(roidb.images(i).path());
      file = annotations[i]->parent_path() /
             (name.empty() ? annotations[i]->stem() : name);
    }
    roidb.mutable_images(i)->set_path(std::move(file));
  }
  return absl::OkStatus();
}

}  // namespace frcnn
