#include "frcnn/data/video/frame_source.h"

#include <algorithm>
#include <system_error>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/data/image.h"
#include "frcnn/data/video/container.h"
#include "frcnn/data/video/frame_files.h"
#include "frcnn/data/video/quiet_codecs.h"
#include "opencv2/imgproc.hpp"
#include "opencv2/videoio.hpp"

namespace frcnn {
namespace {

namespace fs = std::filesystem;

class FolderSource : public FrameSource {
 public:
  explicit FolderSource(Info info) : FrameSource(std::move(info)) {}

 private:
  absl::StatusOr<std::optional<Pixels>> Read(int64_t index) override {
    if (index >= info().frames) return std::nullopt;
    FRCNN_ASSIGN_OR_RETURN(Pixels pixels, ReadImage(info().files[index]));
    return pixels;
  }
};

class VideoSource : public FrameSource {
 public:
  VideoSource(Info info, fs::path path, const cv::VideoCapture& capture)
      : FrameSource(std::move(info)),
        path_(std::move(path)),
        capture_(capture) {}

  std::string Note() const override { return note_; }

 private:
  absl::StatusOr<std::optional<Pixels>> Read(int64_t index) override try {
    if (!capture_.read(bgr_)) {
      FRCNN_RETURN_IF_ERROR(CheckEnd(index));
      return std::nullopt;
    }
    seconds_ = std::max(seconds_, capture_.get(cv::CAP_PROP_POS_MSEC) / 1000);
    Pixels pixels = {bgr_.cols, bgr_.rows,
                     std::vector<uint8_t>(3 * bgr_.total())};
    cv::cvtColor(bgr_, cv::Mat(bgr_.size(), CV_8UC3, pixels.rgb.data()),
                 cv::COLOR_BGR2RGB);
    return pixels;
  } catch (const cv::Exception& failure) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot decode frame ", index + 1, " of ", path_.string(),
                     ": ", failure.err));
  }

  absl::Status CheckEnd(int64_t decoded) {
    FRCNN_REQUIRE(decoded > 0, "cannot decode any frame of ", path_.string(),
                  "; it is damaged, or its codec is unknown");
    // Many headers give only a duration, which may be the sound's, and the
    // frame rate may vary; so both the count and the time must fall short.
    const double reached =
        std::max<double>(decoded, seconds_ * info().frames_per_second + 1);
    if (reached >= 0.95 * info().frames - 2) return absl::OkStatus();
    // Damage in the middle shows by the frames that follow it.
    bool resumes = false;
    for (int64_t left = std::min<int64_t>(info().frames - decoded, 10'000);
         left > 0 && !resumes; --left) {
      resumes = capture_.grab();
    }
    if (!resumes && IsWholeContainer(path_)) {
      note_ = absl::StrCat(
          path_.string(), " has ", decoded,
          " frames, though its header counts ", info().frames,
          ": it was trimmed, its sound lasts longer, or its end is damaged.");
      return absl::OkStatus();
    }
    return absl::DataLossError(absl::StrCat(
        path_.string(), " is cut short or damaged: only the first ", decoded,
        " of its ", info().frames, " frames can be decoded"));
  }

  fs::path path_;
  cv::VideoCapture capture_;
  cv::Mat bgr_;
  double seconds_ = 0;
  std::string note_;
};

absl::StatusOr<std::unique_ptr<FrameSource>> OpenFolder(const fs::path& path) {
  std::error_code error;
  const fs::path whole = fs::canonical(path, error);
  const fs::path folder =
      fs::is_directory(path / "img1", error) ? path / "img1" : path;
  FRCNN_ASSIGN_OR_RETURN(std::vector<FrameFile> frames, ListFrames(folder));
  FRCNN_REQUIRE(!frames.empty(), "there are no pictures directly in ",
                folder.string(), "; give the folder of one video's frames");
  FRCNN_RETURN_IF_ERROR(CheckNoFrameIsMissing(frames));
  FrameSource::Info info = {
      .name =
          (whole.filename() == "img1" ? whole.parent_path() : whole).filename(),
      .frames = std::ssize(frames)};
  for (FrameFile& frame : frames) info.files.push_back(std::move(frame.path));
  return std::make_unique<FolderSource>(std::move(info));
}

absl::StatusOr<std::unique_ptr<FrameSource>> OpenVideo(const fs::path& path) {
  QuietCodecs();
  std::error_code error;
  // FFmpeg would take a relative name with a colon for an address.
  const cv::VideoCapture capture(fs::absolute(path, error), cv::CAP_FFMPEG);
  // It also plays any text file, as a film of that text.
  FRCNN_REQUIRE(
      capture.isOpened() && capture.get(cv::CAP_PROP_FOURCC) !=
                                cv::VideoWriter::fourcc('a', 'n', 's', 'i'),
      "cannot decode ", path.string(),
      ": it is not a video, or it is cut short or damaged");
  const double width = capture.get(cv::CAP_PROP_FRAME_WIDTH);
  const double height = capture.get(cv::CAP_PROP_FRAME_HEIGHT);
  FRCNN_REQUIRE(width * height <= kMaxImagePixels, path.string(), " is ", width,
                "x", height, ", over the limit of ",
                kMaxImagePixels / 1'000'000, " megapixels");
  FrameSource::Info info = {.name = path.stem()};
  if (const double count = capture.get(cv::CAP_PROP_FRAME_COUNT);
      count > 0 && count < 1e12) {
    info.frames = static_cast<int64_t>(count);
  }
  if (const double rate = capture.get(cv::CAP_PROP_FPS); rate > 0)
    info.frames_per_second = rate;
  return std::make_unique<VideoSource>(std::move(info), path, capture);
}

}  // namespace

absl::StatusOr<std::unique_ptr<FrameSource>> FrameSource::Open(
    const fs::path& path) {
  std::error_code error;
  FRCNN_REQUIRE(fs::exists(path, error), "there is no file or folder ",
                path.string());
  return fs::is_directory(path, error) ? OpenFolder(path) : OpenVideo(path);
}

FrameSource::FrameSource(Info info) : info_(std::move(info)) {}

absl::StatusOr<std::optional<Pixels>> FrameSource::Next() {
  FRCNN_ASSIGN_OR_RETURN(std::optional<Pixels> pixels, Read(next_));
  if (!pixels) return pixels;
  if (next_ == 0) {
    width_ = pixels->width;
    height_ = pixels->height;
  }
  FRCNN_REQUIRE(pixels->width == width_ && pixels->height == height_,
                info_.files.empty()
                    ? absl::StrCat("frame ", next_ + 1, " of ", info_.name)
                    : info_.files[next_].string(),
                " is ", pixels->width, "x", pixels->height,
                ", but the frames before it are ", width_, "x", height_);
  ++next_;
  return pixels;
}

}  // namespace frcnn
