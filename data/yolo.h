// The reader of YOLO label files.

#ifndef FRCNN_DATA_YOLO_H_
#define FRCNN_DATA_YOLO_H_

#include <filesystem>
#include <span>

#include "absl/status/statusor.h"
#include "frcnn/data/image_checker.h"
#include "frcnn/data/layout.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// One image for each of `files`, with its picture's path, and the file's stem
// as its id. Categories have their class numbers as ids. The pictures are
// opened, since only their sizes turn fractions into pixels.
absl::StatusOr<roidb::Roidb> ReadYolo(
    const Layout& layout, std::span<const std::filesystem::path> files,
    ImageChecker& checker, Findings& findings);

}  // namespace frcnn

#endif  // FRCNN_DATA_YOLO_H_
