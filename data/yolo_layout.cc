#include "frcnn/data/yolo_layout.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/image_file.h"
#include "frcnn/data/records.h"
#include "frcnn/data/text.h"
#include "frcnn/data/yolo_settings.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;
using Words = std::initializer_list<const char*>;

constexpr size_t kHeadBytes = 4096;

bool Exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

Paths FilesIn(const fs::path& folder, int depth) {
  return ListFiles(folder, depth).value_or(Paths());
}

// `folder` with its last part that is one of `from` replaced by one of `to`, if
// that exists.
fs::path Counterpart(const fs::path& folder, Words from, Words to) {
  fs::path below;
  for (fs::path above = folder; above.has_relative_path();
       above = above.parent_path()) {
    if (std::ranges::count(from, above.filename()) > 0) {
      for (const char* name : to) {
        fs::path other = above.parent_path() / name;
        if (!below.empty()) other /= below;
        if (Exists(other)) return other;
      }
    }
    below = below.empty() ? above.filename() : above.filename() / below;
  }
  return folder;
}

constexpr Words kImageFolders = {"images", "Images", "JPEGImages"};
constexpr Words kLabelFolders = {"labels", "Labels"};

bool IsText(const fs::path& file) { return ExtensionOf(file) == ".txt"; }

bool ReadsAsLabels(const fs::path& file) {
  return IsText(file) && StartsLikeYoloLabels(ReadHead(file, kHeadBytes));
}

bool IsSplitList(const fs::path& file) {
  const std::string stem = file.stem();
  if (!IsText(file) || SplitWord(stem) != stem) return false;
  const std::string head = ReadHead(file, kHeadBytes);
  const std::string_view text = TrimName(head);
  return HasImageExtension(
      TrimName(text.substr(0, text.find_first_of("\r\n"))));
}

bool HasAnotherPurpose(const fs::path& file) {
  const std::string name = file.filename();
  return absl::StartsWithIgnoreCase(name, "readme") ||
         absl::StartsWithIgnoreCase(name, "license") || IsSplitList(file) ||
         !FindClassFiles({&file, 1}).empty();
}

// In a folder of their own, all text files count, so that a broken one is
// reported rather than passed over.
void AddLabels(const fs::path& labels, const fs::path& images, int depth,
               std::set<fs::path>& found) {
  std::set<fs::path> stems;
  Paths pictures = FilesIn(images, depth);
  std::erase_if(pictures, std::not_fn(HasImageExtension));
  for (fs::path& picture : pictures)
    picture =
        (labels / picture.lexically_relative(images)).replace_extension(".txt");
  stems.insert(pictures.begin(), pictures.end());
  const bool own_folder = labels != images || pictures.empty();
  for (const fs::path& file : FilesIn(labels, depth)) {
    if (!IsText(file)) continue;
    if (stems.erase(fs::path(file).replace_extension(".txt")) > 0 ||
        (own_folder ? !HasAnotherPurpose(file) : ReadsAsLabels(file)))
      found.insert(file);
  }
  found.merge(stems);
}

Paths LabelsInFoldersWith(std::span<const fs::path> files,
                          bool (*test)(const fs::path&)) {
  std::set<fs::path> folders, found;
  for (const fs::path& file : files) {
    if (IsText(file) && !folders.contains(file.parent_path()) && test(file))
      folders.insert(file.parent_path());
  }
  for (const fs::path& folder : folders)
    AddLabels(folder, YoloImageFolder(folder), 0, found);
  return {found.begin(), found.end()};
}

// Of the folders of `line`, how many `label` has too.
int64_t SharedFolders(const fs::path& line, const fs::path& label,
                      const fs::path& root) {
  const fs::path folders = label.parent_path().lexically_relative(root);
  return std::ranges::count_if(line.parent_path(), [&](const fs::path& folder) {
    return std::ranges::count(folders, folder) > 0;
  });
}

// Lists give other machines' paths, so their images are matched by name.
absl::Status AddListed(const fs::path& list, std::span<const fs::path> labels,
                       const fs::path& root, std::set<fs::path>& found,
                       Findings& findings) {
  absl::flat_hash_map<std::string, Paths> by_stem;
  for (const fs::path& label : labels)
    by_stem[label.stem().native()].push_back(label);
  FRCNN_ASSIGN_OR_RETURN(const std::string text, ReadFile(list));
  Tally unknown;
  const auto add = [&](std::string_view line) -> absl::Status {
    if (line.empty()) return absl::OkStatus();
    const fs::path image = PortablePath(std::string(line));
    Paths& candidates = by_stem[image.stem().native()];
    if (candidates.empty()) {
      unknown.AddFile(line);
      return absl::OkStatus();
    }
    const auto fit = [&](const fs::path& label) {
      return SharedFolders(image, label, root);
    };
    std::ranges::stable_sort(candidates, std::greater(), fit);
    FRCNN_REQUIRE(
        candidates.size() == 1 || fit(candidates[0]) > fit(candidates[1]),
        "the labels of ", line, " could be ", candidates[0].string(), " or ",
        candidates[1].string());
    found.insert(candidates[0]);
    return absl::OkStatus();
  };
  FRCNN_RETURN_IF_ERROR(WithContext(ForEachLine(text, add), list.native()));
  ReportUnknownNames(unknown, list, findings);
  return absl::OkStatus();
}

// What `entry` of a data.yaml in `folder` means. What is beside the file comes
// first, since a copied set keeps its old `path`, and Roboflow writes
// "../train" for "train".
std::optional<fs::path> Resolve(const fs::path& folder, const fs::path& path,
                                const fs::path& entry) {
  Paths endings;
  fs::path ending;
  for (fs::path rest = entry.lexically_normal();
       rest.has_relative_path() && rest.filename() != "..";
       rest = rest.parent_path()) {
    if (rest.has_filename()) {
      ending = ending.empty() ? rest.filename() : rest.filename() / ending;
      endings.insert(endings.begin(), folder / ending);
    }
  }
  Paths candidates = {folder / path / entry, folder / entry};
  if (!endings.empty()) candidates.insert(candidates.begin(), endings[0]);
  if (entry.is_absolute() || absl::StrContains(entry.native(), ":/"))
    candidates.insert(candidates.end(), endings.begin(), endings.end());
  for (fs::path& candidate : candidates) {
    candidate = (candidate / "").lexically_normal().parent_path();
    if (Exists(candidate) ||
        Exists(Counterpart(candidate, kImageFolders, kLabelFolders)))
      return candidate;
  }
  return std::nullopt;
}

absl::Status AddYamlSplits(const YoloSettings& settings, Layout& layout) {
  const fs::path& yaml = layout.class_files[0];
  Tally absent;
  for (const auto& [name, entries] : settings.splits) {
    std::set<fs::path> found;
    Findings findings;
    for (const std::string& entry : entries) {
      const std::optional<fs::path> place = Resolve(
          yaml.parent_path(), PortablePath(settings.path), PortablePath(entry));
      if (!place) {
        absent.Add(entry);
      } else if (!IsText(*place)) {
        AddLabels(Counterpart(*place, kImageFolders, kLabelFolders), *place,
                  kMaxFolderDepth, found);
      } else {
        const fs::path root =
            layout.files.empty() ? place->parent_path() : layout.root;
        FRCNN_RETURN_IF_ERROR(
            AddListed(*place,
                      layout.files.empty()
                          ? FindYoloLabels(FilesIn(root, kMaxFolderDepth))
                          : layout.files,
                      root, found, findings));
      }
    }
    if (!found.empty())
      layout.splits[name] = {{found.begin(), found.end()}, findings};
  }
  if (layout.splits.empty()) return absl::OkStatus();
  const auto train = layout.splits.find("train");
  absent.Report(
      "Passed over", "place",
      absl::StrCat("in ", yaml.filename().string(), " that is not there"),
      "Correct its path, or remove it from the file",
      (train != layout.splits.end() ? train : layout.splits.begin())
          ->second.findings);
  return absl::OkStatus();
}

}  // namespace

fs::path YoloImageFolder(const fs::path& folder) {
  if (std::ranges::any_of(FilesIn(folder, 0), HasImageExtension)) return folder;
  return Counterpart(folder, kLabelFolders, kImageFolders);
}

Paths FindYoloLabels(std::span<const fs::path> files) {
  return LabelsInFoldersWith(files, ReadsAsLabels);
}

absl::StatusOr<Layout> FindYoloLayout(const fs::path& root,
                                      std::span<const fs::path> files,
                                      Paths class_files) {
  Layout layout = {.format = Format::kYolo,
                   .root = root,
                   .files = FindYoloLabels(files),
                   .class_files = std::move(class_files)};
  // If no file reads as labels, the reader will say why.
  if (layout.files.empty()) {
    layout.files = LabelsInFoldersWith(
        files, [](const fs::path& file) { return !HasAnotherPurpose(file); });
  }
  FRCNN_ASSIGN_OR_RETURN(const YoloSettings settings,
                         ReadYoloSettings(layout.class_files));
  // A data.yaml above the folder that was given only names the classes.
  if (!settings.splits.empty() &&
      std::ranges::count(files, layout.class_files[0]) > 0)
    FRCNN_RETURN_IF_ERROR(AddYamlSplits(settings, layout));
  const bool by_yaml = !layout.splits.empty();
  for (const fs::path& list : files) {
    if (by_yaml || !IsSplitList(list)) continue;
    std::set<fs::path> found;
    Findings findings;
    FRCNN_RETURN_IF_ERROR(AddListed(list, layout.files, root, found, findings));
    if (!found.empty())
      layout.splits[list.stem()] = {{found.begin(), found.end()}, findings};
  }
  if (layout.splits.empty()) SplitByFolders(layout);
  GatherUnlisted(layout);
  FRCNN_REQUIRE(!layout.splits.empty(), "found no YOLO label files under ",
                root.string());
  return layout;
}

}  // namespace frcnn
