#include "frcnn/data/layout.h"

#include <algorithm>
#include <fstream>
#include <functional>
#include <set>
#include <span>
#include <system_error>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/image_file.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/records.h"
#include "frcnn/data/voc.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormats =
    "Pascal VOC (.xml), COCO (.json) and .roidb files are read; YOLO text and "
    "other formats are not";

std::string_view KindOfWord(std::string_view text) {
  const std::string word = absl::AsciiStrToLower(
      text.substr(0, text.find_last_not_of("0123456789") + 1));
  if (word == "train" || word == "training") return "train";
  if (word == "trainval") return "trainval";
  if (word == "val" || word == "valid" || word == "validation") return "val";
  return word == "test" || word == "testing" ? "test" : "";
}

// "val2017" of "instances_val2017", or "".
std::string_view SplitWord(std::string_view name) {
  std::string_view found;
  for (const std::string_view word :
       absl::StrSplit(name, absl::ByAnyChar("_-. "))) {
    if (!KindOfWord(word).empty()) found = word;
  }
  return found;
}

// The split that the folders between `root` and `file` name, or "".
std::string SplitOfFolder(const fs::path& file, const fs::path& root) {
  for (const fs::path& folder : file.parent_path().lexically_relative(root)) {
    if (const std::string_view word = SplitWord(folder.native()); !word.empty())
      return std::string(word);
  }
  return "";
}

// Judges by the start alone, since these files can be hundreds of megabytes.
bool MayBeCoco(const fs::path& file) {
  std::string head(size_t{1} << 16, '\0');
  std::ifstream stream(file, std::ios::binary);
  const bool more = stream.read(head.data(), std::ssize(head)).good();
  head.resize(stream.gcount());
  const auto has = [&](std::string_view key) {
    return absl::StrContains(head, key);
  };
  // UTF-16, which the reader will name as the problem.
  if (absl::StrContains(head, '\0')) return true;
  return TrimName(head).starts_with('{') &&
         (has("\"file_name\"") || has("\"image_id\"") ||
          (has("\"categories\"") && (more || has("\"images\""))));
}

std::vector<fs::path> Select(std::span<const fs::path> files,
                             std::string_view extension,
                             bool (*test)(const fs::path&)) {
  std::vector<char> passed(files.size());
  ParallelFor(std::ssize(files), [&](int64_t i) {
    passed[i] = ExtensionOf(files[i]) == extension && test(files[i]) ? 1 : 0;
  });
  std::vector<fs::path> selected;
  for (size_t i = 0; i < files.size(); ++i) {
    if (passed[i] != 0) selected.push_back(files[i]);
  }
  return selected;
}

// The folder that holds ImageSets, if `file` is one of its lists, or else
// empty.
fs::path SetOfList(const fs::path& file) {
  fs::path folder = file.parent_path();
  if (absl::EqualsIgnoreCase(folder.filename().native(), "Main"))
    folder = folder.parent_path();
  const bool is_list =
      ExtensionOf(file) == ".txt" &&
      absl::EqualsIgnoreCase(folder.filename().native(), "ImageSets");
  return is_list ? folder.parent_path() : fs::path();
}

// Adds the annotations that an ImageSets list names, if it is a split's.
absl::Status AddListedSplit(const fs::path& list, Layout& layout) {
  FRCNN_ASSIGN_OR_RETURN(const std::string text, ReadFile(list));
  FRCNN_REQUIRE(!absl::StrContains(text, '\0'), list.string(),
                " is not UTF-8 text; save it as that");
  // Lists such as cat_train.txt mark the images that lack one class with -1.
  if (absl::StrContains(text, " -1")) return absl::OkStatus();
  const std::string set = SetOfList(list) / "";
  absl::flat_hash_map<std::string, const fs::path*> by_stem;
  for (const fs::path& file : layout.files) {
    if (!file.native().starts_with(set)) continue;
    const auto [other, added] = by_stem.emplace(file.stem(), &file);
    FRCNN_REQUIRE(added, list.string(), " cannot tell ",
                  other->second->string(), " from ", file.string());
  }
  std::set<const fs::path*> listed;
  Tally unknown;
  for (const std::string_view line :
       absl::StrSplit(text, absl::ByAnyChar("\r\n"))) {
    fs::path name = PortablePath(std::string(TrimName(line))).filename();
    if (name.empty()) continue;
    if (!by_stem.contains(name.native()) &&
        (HasImageExtension(name) || ExtensionOf(name) == ".xml"))
      name = name.stem();
    if (const auto found = by_stem.find(name.native());
        found != by_stem.end()) {
      listed.insert(found->second);
    } else {
      unknown.Add(name.native());
    }
  }
  // Such as a test set whose labels are withheld.
  if (listed.empty()) return absl::OkStatus();
  Split& split = layout.splits[list.stem()];
  for (const fs::path* file : listed) split.files.push_back(*file);
  unknown.Report(
      "Left out", "name",
      absl::StrCat("in ", list.filename().string(), " with no annotation file"),
      split.notes);
  return absl::OkStatus();
}

absl::Status FindVocSplits(std::span<const fs::path> all_files,
                           Layout& layout) {
  for (const fs::path& file : all_files) {
    if (!SetOfList(file).empty())
      FRCNN_RETURN_IF_ERROR(AddListedSplit(file, layout));
  }
  if (!layout.splits.empty()) return absl::OkStatus();
  for (const fs::path& file : layout.files)
    layout.splits[SplitOfFolder(file, layout.root)].files.push_back(file);
  return absl::OkStatus();
}

// Keeps only the files that pass `test`, if any do.
template <typename Test>
void Prefer(Split& split, Test test) {
  if (std::ranges::none_of(split.files, test)) return;
  Tally unread;
  for (const fs::path& file : split.files) {
    if (!test(file)) unread.Add(file.filename().native());
  }
  std::erase_if(split.files, std::not_fn(test));
  unread.Report("Passed over", "other file", "of this split", split.notes);
}

void FindCocoSplits(Layout& layout) {
  for (const fs::path& file : layout.files) {
    std::string name = SplitOfFolder(file, layout.root);
    if (name.empty()) name = SplitWord(file.stem().native());
    layout.splits[name].files.push_back(file);
  }
  for (auto& [name, split] : layout.splits) {
    Prefer(split, [](const fs::path& file) {
      return file.filename().native().starts_with("instances");
    });
    Prefer(split, [&](const fs::path& file) {
      return !SplitOfFolder(file, layout.root).empty();
    });
  }
}

// Files outside every split are easily taken to be part of the training set.
void NoteLooseFiles(Layout& layout) {
  const auto loose = layout.splits.find("");
  if (loose == layout.splits.end()) return;
  Tally unread;
  for (const fs::path& file : loose->second.files)
    unread.Add(file.lexically_relative(layout.root).native());
  for (auto& [name, split] : layout.splits) {
    if (SplitKind(name).starts_with("train"))
      unread.Report("Passed over", "annotation file", "of no split",
                    split.notes);
  }
}

absl::StatusOr<Layout> FindLayoutOfFolder(const fs::path& root) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<fs::path> files, ListFiles(root));
  std::vector<fs::path> voc = Select(files, ".xml", MayBeVoc);
  std::vector<fs::path> coco = Select(files, ".json", MayBeCoco);
  FRCNN_REQUIRE(!voc.empty() || !coco.empty(), "found no labels in ",
                root.string(), ". ", kFormats);
  FRCNN_REQUIRE(
      voc.empty() || coco.empty(), root.string(),
      " holds both Pascal VOC and COCO labels; pass the one to use, such as ",
      voc[0].parent_path().string(), " or ", coco[0].string());
  Layout layout{voc.empty() ? Format::kCoco : Format::kVoc, root};
  layout.files = std::move(voc.empty() ? coco : voc);
  if (layout.format == Format::kCoco) {
    FindCocoSplits(layout);
  } else {
    FRCNN_RETURN_IF_ERROR(FindVocSplits(files, layout));
  }
  NoteLooseFiles(layout);
  return layout;
}

}  // namespace

absl::StatusOr<Layout> FindLayout(const fs::path& path) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  if (error)
    return absl::ErrnoToStatus(error.value(),
                               absl::StrCat("cannot open ", path.string()));
  if (fs::is_directory(resolved, error)) return FindLayoutOfFolder(resolved);

  const std::string extension = ExtensionOf(path);
  FRCNN_REQUIRE(
      extension == ".xml" || extension == ".json" || extension == ".roidb",
      "cannot read labels from ", path.string(), ". ", kFormats);
  // A linked file's images lie beside the link.
  const fs::path root =
      fs::canonical(fs::absolute(path, error).parent_path(), error);
  Layout layout{extension == ".xml"    ? Format::kVoc
                : extension == ".json" ? Format::kCoco
                                       : Format::kRoidb,
                root,
                {root / path.filename()}};
  layout.splits[std::string(SplitWord(path.stem().native()))].files =
      layout.files;
  return layout;
}

std::string_view SplitKind(std::string_view name) {
  return KindOfWord(SplitWord(name));
}

}  // namespace frcnn
