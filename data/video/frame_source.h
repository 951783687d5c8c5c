// Streams the pictures of a video file, or of a folder of frames.

#ifndef FRCNN_DATA_VIDEO_FRAME_SOURCE_H_
#define FRCNN_DATA_VIDEO_FRAME_SOURCE_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/pixels.h"

namespace frcnn {

class FrameSource {
 public:
  struct Info {
    std::string name;
    // For a video file this is its header's claim, or 0.
    int64_t frames = 0;
    double frames_per_second = 25;
    // Empty for a video file.
    std::vector<std::filesystem::path> files;
  };

  // `path` is a file that FFmpeg can decode, or a folder that holds the frames,
  // directly or in img1/. Missing frames are an error. Opening a video turns
  // the logging of OpenCV and FFmpeg off for the process.
  static absl::StatusOr<std::unique_ptr<FrameSource>> Open(
      const std::filesystem::path& path);

  virtual ~FrameSource() = default;

  const Info& info() const { return info_; }

  // The next frame, or none after the last. DataLoss means that a video breaks
  // off; the frames so far are good. It is an error if the first cannot be
  // decoded, or if another is not of its size.
  absl::StatusOr<std::optional<Pixels>> Next();

  // After the last frame: anything that the user should know, or "".
  virtual std::string Note() const { return ""; }

 protected:
  explicit FrameSource(Info info);

 private:
  virtual absl::StatusOr<std::optional<Pixels>> Read(int64_t index) = 0;

  Info info_;
  int64_t next_ = 0;
  int width_ = 0;
  int height_ = 0;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_VIDEO_FRAME_SOURCE_H_
