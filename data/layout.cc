#include "frcnn/data/layout.h"

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

std::string_view KindOfWord(std::string_view text) {
  const std::string word = absl::AsciiStrToLower(
      text.substr(0, text.find_last_not_of("0123456789") + 1));
  if (word == "train" || word == "training") return "train";
  if (word == "trainval") return "trainval";
  if (word == "val" || word == "valid" || word == "validation") return "val";
  return word == "test" || word == "testing" ? "test" : "";
}

}  // namespace

std::string_view SplitWord(std::string_view name) {
  std::string_view found;
  for (const std::string_view word :
       absl::StrSplit(name, absl::ByAnyChar("_-. "))) {
    if (!KindOfWord(word).empty()) found = word;
  }
  return found;
}

std::string_view SplitKind(std::string_view name) {
  return KindOfWord(SplitWord(name));
}

std::string SplitOfFolder(const fs::path& file, const fs::path& root) {
  for (const fs::path& folder : file.parent_path().lexically_relative(root)) {
    if (const std::string_view word = SplitWord(folder.native()); !word.empty())
      return std::string(word);
  }
  return "";
}

void SplitByFolders(Layout& layout) {
  for (const fs::path& file : layout.files)
    layout.splits[SplitOfFolder(file, layout.root)].files.push_back(file);
}

void GatherUnlisted(Layout& layout) {
  absl::flat_hash_set<std::string> listed;
  for (const auto& [name, split] : layout.splits) {
    for (const fs::path& file : split.files) listed.insert(file.native());
  }
  for (const fs::path& file : layout.files) {
    if (!listed.contains(file.native()))
      layout.splits[""].files.push_back(file);
  }
}

void ReportUnknownNames(const Tally& names, const fs::path& list,
                        Findings& findings) {
  names.Report(
      "Left out", "name",
      absl::StrCat("in ", list.filename().string(), " with no annotation file"),
      "Add their files, or take them off the list", findings);
}

}  // namespace frcnn
