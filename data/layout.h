// Works out which files of a data set hold its labels, and its splits.

#ifndef FRCNN_DATA_LAYOUT_H_
#define FRCNN_DATA_LAYOUT_H_

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace frcnn {

enum class Format { kVoc, kCoco, kRoidb };

struct Split {
  std::vector<std::filesystem::path> files;
  // What to tell the user if this split is read.
  std::vector<std::string> notes;
};

struct Layout {
  Format format;
  // The folder that was given, or that holds the file that was. Absolute.
  std::filesystem::path root;
  // Every annotation file of that format.
  std::vector<std::filesystem::path> files;
  // Never empty. Files that belong to no split are under "".
  std::map<std::string, Split> splits;
};

// `path` is a folder, or a .xml, .json or .roidb file.
absl::StatusOr<Layout> FindLayout(const std::filesystem::path& path);

// What a file, folder or split is for, by the last such word in its `name`:
// "train", "trainval", "val", "test", or "". "valid" and "val2017" give "val".
std::string_view SplitKind(std::string_view name);

}  // namespace frcnn

#endif  // FRCNN_DATA_LAYOUT_H_
