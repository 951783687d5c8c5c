// Saved data sets: .roidb files.

#ifndef FRCNN_DATA_ROIDB_FILE_H_
#define FRCNN_DATA_ROIDB_FILE_H_

#include <filesystem>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

inline constexpr int kRoidbVersion = 1;

// Has at least one split, and each has an image. Image paths are absolute. A
// file of a later version, or one that is cut short, is an error.
absl::StatusOr<roidb::File> ReadRoidbFile(const std::filesystem::path& path);

// Writes atomically, and sets the version. Images under `path`'s folder are
// named relative to it, so that they can move together.
absl::Status WriteRoidbFile(const std::filesystem::path& path,
                            roidb::File file);

}  // namespace frcnn

#endif  // FRCNN_DATA_ROIDB_FILE_H_
