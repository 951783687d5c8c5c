// Writes pictures as a video file, or as a folder of frames.

#ifndef FRCNN_DATA_VIDEO_FRAME_SINK_H_
#define FRCNN_DATA_VIDEO_FRAME_SINK_H_

#include <filesystem>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/pixels.h"

namespace frcnn {

class FrameSink {
 public:
  // `path` ends in .mp4, .mov, .mkv or .avi. Or it is a folder, or has no
  // extension, and gets 000001.jpg and so on. Making a video turns the logging
  // of OpenCV and FFmpeg off for the process.
  static absl::StatusOr<std::unique_ptr<FrameSink>> Create(
      const std::filesystem::path& path, double frames_per_second);

  virtual ~FrameSink() = default;

  // All frames are of one size. In a video, an odd side loses a pixel.
  virtual absl::Status Add(const Pixels& pixels) = 0;

  // Until this has succeeded, any video at the path is as it was.
  virtual absl::Status Finish() = 0;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_FRAME_SINK_H_
