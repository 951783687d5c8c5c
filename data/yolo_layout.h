// Where YOLO sets keep their files. A label file is named after its image, and
// lies beside it, or under labels/ where the image is under images/. An image
// with no label file is background, and stands in a layout as the path that its
// label file would have.

#ifndef FRCNN_DATA_YOLO_LAYOUT_H_
#define FRCNN_DATA_YOLO_LAYOUT_H_

#include <filesystem>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/layout.h"

namespace frcnn {

// The label files in those folders of `files` where some file reads as labels.
std::vector<std::filesystem::path> FindYoloLabels(
    std::span<const std::filesystem::path> files);

// `files` are all that is under `root`. Splits come from a data.yaml among
// `class_files`, else from lists such as train.txt, else from folders.
absl::StatusOr<Layout> FindYoloLayout(
    const std::filesystem::path& root,
    std::span<const std::filesystem::path> files,
    std::vector<std::filesystem::path> class_files);

// Where the images of the label files in `folder` should be.
std::filesystem::path YoloImageFolder(const std::filesystem::path& folder);

}  // namespace frcnn

#endif  // FRCNN_DATA_YOLO_LAYOUT_H_
