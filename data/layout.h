// Which files of a data set hold its labels, and its splits.

#ifndef FRCNN_DATA_LAYOUT_H_
#define FRCNN_DATA_LAYOUT_H_

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "frcnn/data/notes.h"
#include "frcnn/data/read_options.h"

namespace frcnn {

struct Split {
  std::vector<std::filesystem::path> files;
  // What to tell the user if this split is read.
  Findings findings;
};

struct Layout {
  Format format;
  // The folder that was given, or that holds the file that was. Absolute.
  std::filesystem::path root;
  // Every annotation file of that format.
  std::vector<std::filesystem::path> files;
  // Never empty. Files that belong to no split are under "".
  std::map<std::string, Split> splits;
  // Parts of those that can be asked for by name too: each MOT sequence.
  std::map<std::string, Split> parts;
  // For YOLO: the data.yaml or the lists of names, if there are any.
  std::vector<std::filesystem::path> class_files;
};

// The last word of `name` that says what a file, folder or split is for, such
// as "val2017" of "instances_val2017", or "".
std::string_view SplitWord(std::string_view name);

// What that word means: "train", "trainval", "val", "test", or "". "valid" and
// "val2017" give "val".
std::string_view SplitKind(std::string_view name);

// The split that the folders between `root` and `file` name, or "".
std::string SplitOfFolder(const std::filesystem::path& file,
                          const std::filesystem::path& root);

// Puts each file in the split that its folders name.
void SplitByFolders(Layout& layout);

// Puts the files that are in no split under "".
void GatherUnlisted(Layout& layout);

// For the `names` in a split's `list` that no file answers to.
void ReportUnknownNames(const Tally& names, const std::filesystem::path& list,
                        Findings& findings);

}  // namespace frcnn

#endif  // FRCNN_DATA_LAYOUT_H_
