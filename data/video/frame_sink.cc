#include "frcnn/data/video/frame_sink.h"

#include <algorithm>
#include <cstdint>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/str_format.h"
#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/image.h"
#include "frcnn/data/video/partial_file.h"
#include "frcnn/data/video/quiet_codecs.h"
#include "opencv2/imgproc.hpp"
#include "opencv2/videoio.hpp"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

class FolderSink : public FrameSink {
 public:
  explicit FolderSink(fs::path folder) : folder_(std::move(folder)) {}

  absl::Status Add(const Pixels& pixels) override {
    return WriteImage(folder_ / absl::StrFormat("%06d.jpg", ++frames_), pixels);
  }

  absl::Status Finish() override { return absl::OkStatus(); }

 private:
  fs::path folder_;
  int64_t frames_ = 0;
};

class VideoSink : public FrameSink {
 public:
  VideoSink(PartialFile file, double frames_per_second)
      : file_(std::move(file)), frames_per_second_(frames_per_second) {}

  absl::Status Add(const Pixels& pixels) override try {
    if (frames_++ == 0) {
      writer_.open(fs::absolute(file_.path()), cv::CAP_FFMPEG,
                   cv::VideoWriter::fourcc('m', 'p', '4', 'v'),
                   frames_per_second_, {pixels.width, pixels.height});
    }
    FRCNN_REQUIRE(writer_.isOpened(), "cannot write ", file_.target().string(),
                  " as a video of ", pixels.width, "x", pixels.height,
                  "; draw into a folder instead");
    cv::cvtColor(cv::Mat(pixels.rgb).reshape(3, pixels.height), bgr_,
                 cv::COLOR_RGB2BGR);
    writer_.write(bgr_);
    return absl::OkStatus();
  } catch (const cv::Exception& failure) {
    return absl::UnknownError(absl::StrCat(
        "cannot write ", file_.target().string(), ": ", failure.err));
  }

  absl::Status Finish() override {
    writer_.release();
    // OpenCV reports no failure to write, so the file is asked.
    const cv::VideoCapture written(fs::absolute(file_.path()), cv::CAP_FFMPEG);
    FRCNN_REQUIRE(written.get(cv::CAP_PROP_FRAME_COUNT) >= 0.99 * frames_,
                  "cannot write all of ", file_.target().string(),
                  "; is the disk full?");
    return file_.Commit();
  }

 private:
  PartialFile file_;
  double frames_per_second_;
  cv::VideoWriter writer_;
  cv::Mat bgr_;
  int64_t frames_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<FrameSink>> FrameSink::Create(
    const fs::path& path, double frames_per_second) {
  const std::string extension = ExtensionOf(path);
  if (std::error_code error;
      extension.empty() || fs::is_directory(path, error)) {
    FRCNN_RETURN_IF_ERROR(CreateDirectories(path));
    return std::make_unique<FolderSink>(path);
  }
  FRCNN_REQUIRE(extension == ".mp4" || extension == ".mov" ||
                    extension == ".mkv" || extension == ".avi",
                path.string(),
                " must end in .mp4, .mov, .mkv or .avi, or be a folder");
  QuietCodecs();
  FRCNN_ASSIGN_OR_RETURN(PartialFile file, PartialFile::Create(path));
  return std::make_unique<VideoSink>(
      std::move(file), std::clamp(frames_per_second, 0.1, 1000.0));
}

}  // namespace frcnn
