// What a YOLO set says of itself, in a data.yaml or in lists of names.

#ifndef FRCNN_DATA_YOLO_SETTINGS_H_
#define FRCNN_DATA_YOLO_SETTINGS_H_

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/yolo_text.h"

namespace frcnn {

struct YoloSettings {
  // By class number. Empty if there was no file.
  std::vector<std::string> names;
  YoloPose pose;
  // As many as `pose` has: `kpt_names`, or else numbers, with "left_" and
  // "right_" before the pairs of `flip_idx`.
  std::vector<std::string> keypoint_names;
  // As written: the set's folder, and each split's image folders or lists.
  std::string path;
  std::map<std::string, std::vector<std::string>> splits;
};

bool IsYaml(const std::filesystem::path& file);

// The files among `files` that name classes: the nearest YAML files that have
// `names`, or else all lists such as classes.txt and obj.names.
std::vector<std::filesystem::path> FindClassFiles(
    std::span<const std::filesystem::path> files);

// From one YAML file, or from lists of which the longest starts with each
// other.
absl::StatusOr<YoloSettings> ReadYoloSettings(
    std::span<const std::filesystem::path> class_files);

}  // namespace frcnn

#endif  // FRCNN_DATA_YOLO_SETTINGS_H_
