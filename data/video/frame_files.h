// Videos that are kept as a folder of numbered pictures.

#ifndef FRCNN_DATA_VIDEO_FRAME_FILES_H_
#define FRCNN_DATA_VIDEO_FRAME_FILES_H_

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"

namespace frcnn {

struct FrameFile {
  std::filesystem::path path;
  // The last number in its name.
  std::optional<int64_t> number;
};

// The pictures directly in `folder`, in the order of a person who reads their
// names: "9.jpg" comes before "10.jpg".
absl::StatusOr<std::vector<FrameFile>> ListFrames(
    const std::filesystem::path& folder);

// An error that names the first gap or repeat, if most of the numbers of
// `frames` rise in equal steps and some do not.
absl::Status CheckNoFrameIsMissing(std::span<const FrameFile> frames);

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_FRAME_FILES_H_
