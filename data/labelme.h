// The reader of labelme's own files.

#ifndef FRCNN_DATA_LABELME_H_
#define FRCNN_DATA_LABELME_H_

#include <filesystem>
#include <span>

#include "absl/status/statusor.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/read_options.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// As ReadAnnotations, with `imagePath` as each image's path. Rectangles,
// polygons and circles are read, and "__ignore__" marks an ignore region.
// Points and lines are left out and reported. A painted mask is a fatal
// problem.
absl::StatusOr<roidb::Roidb> ReadLabelme(
    std::span<const std::filesystem::path> files, ClassCase class_case,
    Findings& findings);

// Judges by the start of the file.
bool IsLabelme(const std::filesystem::path& file);

}  // namespace frcnn

#endif  // FRCNN_DATA_LABELME_H_
