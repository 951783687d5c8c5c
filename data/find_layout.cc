#include "frcnn/data/find_layout.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <system_error>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "frcnn/base/file.h"
#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/cvat.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/image_file.h"
#include "frcnn/data/labelme.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/records.h"
#include "frcnn/data/text.h"
#include "frcnn/data/video/mot.h"
#include "frcnn/data/voc.h"
#include "frcnn/data/yolo_layout.h"
#include "frcnn/data/yolo_settings.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kFormatsRead =
    "Pascal VOC and CVAT (.xml), COCO, PoseTrack and labelme (.json), YOLO "
    "(.txt or data.yaml), "
    "MOTChallenge (gt.txt) and .roidb files are read";

// Judges by the start alone, since these files can be hundreds of megabytes.
bool MayBeCoco(const fs::path& file) {
  constexpr size_t kHeadBytes = size_t{1} << 16;
  const std::string head = ReadHead(file, kHeadBytes);
  const bool more = head.size() == kHeadBytes;
  const auto has = [&](std::string_view key) {
    return absl::StrContains(head, key);
  };
  // UTF-16, which the reader will name as the problem.
  if (absl::StrContains(head, '\0')) return true;
  return !TrimName(head).starts_with('[') &&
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
  const auto add = [&](std::string_view line) {
    fs::path name = PortablePath(std::string(line)).filename();
    if (!by_stem.contains(name.native()) &&
        (HasImageExtension(name) || ExtensionOf(name) == ".xml"))
      name = name.stem();
    if (const auto found = by_stem.find(name.native());
        found != by_stem.end()) {
      listed.insert(found->second);
    } else if (!name.empty()) {
      unknown.Add(name.native());
    }
    return absl::OkStatus();
  };
  FRCNN_RETURN_IF_ERROR(WithContext(ForEachLine(text, add), list.native()));
  // Such as a test set whose labels are withheld.
  if (listed.empty()) return absl::OkStatus();
  Split& split = layout.splits[list.stem()];
  for (const fs::path* file : listed) split.files.push_back(*file);
  ReportUnknownNames(unknown, list, split.findings);
  return absl::OkStatus();
}

absl::Status FindVocSplits(std::span<const fs::path> all_files,
                           Layout& layout) {
  for (const fs::path& file : all_files) {
    if (!SetOfList(file).empty())
      FRCNN_RETURN_IF_ERROR(AddListedSplit(file, layout));
  }
  if (layout.splits.empty()) SplitByFolders(layout);
  GatherUnlisted(layout);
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
  unread.Report("Passed over", "other file", "of this split",
                split.findings.notes);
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
    unread.AddFile(file.native());
  for (auto& [name, split] : layout.splits) {
    if (SplitKind(name).starts_with("train"))
      unread.Report("Passed over", "annotation file", "of no split",
                    "Put them in a split to use them", split.findings);
  }
}

// What a failed save leaves has no format to be known by.
void NoteEmptyJson(std::span<const fs::path> files, Layout& layout) {
  Tally empty;
  for (const fs::path& file : Select(files, ".json", [](const fs::path& json) {
         return ReadHead(json, 1).empty();
       }))
    empty.AddFile(file.native());
  for (auto& [name, split] : layout.splits) {
    empty.Report("Passed over", "JSON file", "with nothing in it",
                 "If it held labels, save them again", split.findings);
  }
}

// Those under `root`, or else in the two folders above it.
std::vector<fs::path> NearestClassFiles(fs::path root,
                                        std::span<const fs::path> files) {
  std::vector<fs::path> found = FindClassFiles(files);
  for (int level = 0; level < 2 && found.empty(); ++level) {
    root = root.parent_path();
    found =
        FindClassFiles(ListFiles(root, 0).value_or(std::vector<fs::path>()));
  }
  return found;
}

// The annotation files of each format that has any, or only of `wanted`.
std::map<Format, std::vector<fs::path>> SortByFormat(
    std::span<const fs::path> files, std::optional<Format> wanted) {
  std::map<Format, std::vector<fs::path>> found;
  const auto look_for = [&](Format format, std::string_view extension,
                            bool (*test)(const fs::path&)) {
    if (wanted && format != wanted) return;
    if (auto selected = Select(files, extension, test); !selected.empty())
      found[format] = std::move(selected);
  };
  look_for(Format::kVoc, ".xml", MayBeVoc);
  look_for(Format::kCoco, ".json", MayBeCoco);
  look_for(Format::kMot, ".txt", IsMotTruth);
  // Rows of numbers could be anything, so beside other labels they need names.
  if (!wanted && !found.contains(Format::kMot) &&
      (found.empty() || !FindClassFiles(files).empty())) {
    if (auto labels = FindYoloLabels(files); !labels.empty())
      found[Format::kYolo] = std::move(labels);
  }
  // A labelling program's own files give way to what was exported from them.
  if (found.empty()) {
    look_for(Format::kCvat, ".xml", IsCvat);
    look_for(Format::kLabelme, ".json", IsLabelme);
  }
  // Its labels may be elsewhere, or broken.
  if (found.empty() && !wanted &&
      std::ranges::any_of(FindClassFiles(files), IsYaml))
    found[Format::kYolo] = {};
  return found;
}

absl::StatusOr<Layout> FindLayoutOfFolder(const fs::path& root,
                                          std::optional<Format> format) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<fs::path> files, ListFiles(root));
  Layout layout = {.format = Format::kYolo, .root = root};
  if (format != Format::kYolo) {
    auto found = SortByFormat(files, format);
    FRCNN_REQUIRE(!found.empty(), "found no ",
                  format ? absl::StrCat(NamesOf(*format).title, " ") : "",
                  "labels in ", root.string(), ". ", kFormatsRead);
    FRCNN_REQUIRE(
        found.size() == 1, root.string(),
        " holds labels of several formats. Pass the folder or file to use, or "
        "choose with:",
        absl::StrJoin(found, "", [](std::string* text, const auto& entry) {
          absl::StrAppend(text, "\n  --format=", NamesOf(entry.first).flag,
                          " for ", entry.second[0].string(),
                          entry.second.size() > 1 ? ", ..." : "");
        }));
    layout.format = found.begin()->first;
    layout.files = std::move(found.begin()->second);
  }
  if (layout.format == Format::kYolo) {
    FRCNN_ASSIGN_OR_RETURN(
        layout, FindYoloLayout(root, files, NearestClassFiles(root, files)));
  } else if (layout.format == Format::kVoc) {
    FRCNN_RETURN_IF_ERROR(FindVocSplits(files, layout));
  } else if (layout.format == Format::kCoco) {
    FindCocoSplits(layout);
  } else {
    SplitByFolders(layout);
  }
  NoteEmptyJson(files, layout);
  if (layout.format == Format::kMot) {
    for (const fs::path& file : layout.files)
      layout.parts[MotSequenceFolder(file).filename()].files.push_back(file);
  }
  return layout;
}

absl::StatusOr<Layout> FindLayoutOfFile(const fs::path& path) {
  // A linked file's images lie beside the link.
  std::error_code error;
  const fs::path root =
      fs::canonical(fs::absolute(path, error).parent_path(), error);
  const fs::path file = root / path.filename();
  if (IsYaml(file)) {
    FRCNN_ASSIGN_OR_RETURN(const std::vector<fs::path> files, ListFiles(root));
    return FindYoloLayout(root, files, {file});
  }
  const std::map<std::string, Format> by_extension = {
      {".xml", Format::kVoc},
      {".json", Format::kCoco},
      {".roidb", Format::kRoidb}};
  const auto format = by_extension.find(ExtensionOf(file));
  FRCNN_REQUIRE(format != by_extension.end() || IsMotTruth(file),
                "cannot read labels from ", path.string(),
                " alone; pass the data set's folder. ", kFormatsRead);
  Layout layout = {
      IsMotTruth(file) ? Format::kMot : format->second, root, {file}};
  if (layout.format == Format::kVoc && IsCvat(file))
    layout.format = Format::kCvat;
  if (layout.format == Format::kCoco && !MayBeCoco(file) && IsLabelme(file))
    layout.format = Format::kLabelme;
  layout.splits[std::string(SplitWord(path.stem().native()))].files =
      layout.files;
  return layout;
}

}  // namespace

absl::StatusOr<Layout> FindLayout(const fs::path& path,
                                  std::optional<Format> format) {
  std::error_code error;
  const fs::path resolved = fs::canonical(path, error);
  if (error)
    return absl::ErrnoToStatus(error.value(),
                               absl::StrCat("cannot open ", path.string()));
  FRCNN_ASSIGN_OR_RETURN(Layout layout,
                         fs::is_directory(resolved, error)
                             ? FindLayoutOfFolder(resolved, format)
                             : FindLayoutOfFile(path));
  NoteLooseFiles(layout);
  return layout;
}

}  // namespace frcnn
