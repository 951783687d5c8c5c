// The reader of CVAT's own XML, as "CVAT for images" exports it.

#ifndef FRCNN_DATA_CVAT_H_
#define FRCNN_DATA_CVAT_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "frcnn/data/notes.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// Images have their `name` as their path. Categories are the file's labels, in
// its order and with ids from 1. Boxes, polygons and ellipses are read, and a
// rotated box becomes the upright one around it. Points and lines are left out
// and reported. Other shapes, and tracks, are an error that names an export
// which has them.
absl::StatusOr<roidb::Roidb> ReadCvat(const std::filesystem::path& path,
                                      Findings& findings);

bool IsCvat(const std::filesystem::path& file);

}  // namespace frcnn

#endif  // FRCNN_DATA_CVAT_H_
