#include "frcnn/data/image.h"

#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "frcnn/base/file.h"
#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"
#include "frcnn/data/jpeg.h"
#include "opencv2/core.hpp"
#include "opencv2/core/utils/logger.hpp"
#include "opencv2/imgcodecs.hpp"
#include "opencv2/imgproc.hpp"

namespace frcnn {
namespace {

// Its TIFF and BMP decoders log every unknown tag and failure, and only a
// process-wide setting stops them.
void SilenceOpenCv() {
  static std::once_flag once;
  std::call_once(once, [] {
    cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  });
}

Pixels Allocate(int width, int height) {
  return {width, height, std::vector<uint8_t>(size_t{3} * width * height)};
}

// Shares `pixels`' memory.
cv::Mat AsMat(const Pixels& pixels) {
  return {pixels.height, pixels.width, CV_8UC3,
          const_cast<uint8_t*>(pixels.rgb.data())};
}

Pixels Rotate(Pixels pixels, const ImageHeader& header) {
  if (header.SwapsSides()) {
    Pixels transposed = Allocate(pixels.height, pixels.width);
    cv::Mat target = AsMat(transposed);
    cv::transpose(AsMat(pixels), target);
    pixels = std::move(transposed);
  }
  // In each half of the eight: no flip, then left-right, both, and top-bottom.
  constexpr int kFlipCodes[] = {1, -1, 0};
  if (const int flip = (header.orientation - 1) % 4; flip > 0) {
    cv::Mat mat = AsMat(pixels);
    cv::flip(mat, mat, kFlipCodes[flip - 1]);
  }
  return pixels;
}

absl::StatusOr<Pixels> DecodeWithOpenCv(std::string_view bytes,
                                        const ImageHeader& header) {
  if (header.format == ImageFormat::kTiff || header.format == ImageFormat::kBmp)
    SilenceOpenCv();
  std::string stripped;
  if (header.format == ImageFormat::kPng) {
    stripped = StripPngMetadata(bytes);
    bytes = stripped;
  }
  FRCNN_REQUIRE(std::in_range<int>(bytes.size()), "the file is over 2 GB");
  Pixels pixels = Allocate(header.width, header.height);
  cv::Mat target = AsMat(pixels);
  const cv::Mat decoded = cv::imdecode(
      cv::_InputArray(reinterpret_cast<const uint8_t*>(bytes.data()),
                      static_cast<int>(bytes.size())),
      cv::IMREAD_COLOR_RGB | cv::IMREAD_IGNORE_ORIENTATION, &target);
  FRCNN_REQUIRE(decoded.cols == header.width && decoded.rows == header.height &&
                    decoded.type() == CV_8UC3,
                "the image is damaged, or of a kind that cannot be decoded");
  // Some decoders replace the buffer that they are given.
  if (decoded.data != pixels.rgb.data()) decoded.copyTo(AsMat(pixels));
  return pixels;
}

absl::StatusOr<Pixels> Decode(std::string_view bytes, bool rotate) try {
  FRCNN_ASSIGN_OR_RETURN(const ImageHeader header, InspectImage(bytes));
  FRCNN_ASSIGN_OR_RETURN(Pixels pixels, header.format == ImageFormat::kJpeg
                                            ? DecodeJpeg(bytes)
                                            : DecodeWithOpenCv(bytes, header));
  if (rotate) return Rotate(std::move(pixels), header);
  return pixels;
} catch (const std::exception& error) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot decode the image: ", error.what()));
}

absl::StatusOr<Pixels> DecodeNamed(std::string_view name,
                                   std::string_view bytes, bool rotate) {
  absl::StatusOr<Pixels> pixels = Decode(bytes, rotate);
  if (!pixels.ok()) return WithContext(pixels.status(), name);
  return pixels;
}

absl::StatusOr<std::string> Encode(const Pixels& pixels,
                                   const std::string& extension,
                                   const std::vector<int>& parameters) try {
  FRCNN_REQUIRE(
      pixels.width > 0 && pixels.height > 0 &&
          pixels.rgb.size() == size_t{3} * pixels.width * pixels.height,
      pixels.rgb.size(), " bytes are not a picture of ", pixels.width, "x",
      pixels.height);
  FRCNN_REQUIRE(HasImageExtension("image" + extension), "\"", extension,
                "\" is not an image format; use .jpg or .png");
  cv::Mat bgr;
  cv::cvtColor(AsMat(pixels), bgr, cv::COLOR_RGB2BGR);
  std::vector<uint8_t> bytes;
  FRCNN_REQUIRE(cv::imencode(extension == ".jfif" ? ".jpg" : extension, bgr,
                             bytes, parameters),
                "the picture does not fit the ", extension, " format");
  return std::string(bytes.begin(), bytes.end());
} catch (const std::exception& error) {
  return absl::InvalidArgumentError(
      absl::StrCat("cannot encode the image: ", error.what()));
}

}  // namespace

absl::StatusOr<Pixels> ReadImage(const std::filesystem::path& path) {
  FRCNN_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return DecodeNamed(path.native(), bytes, /*rotate=*/true);
}

absl::StatusOr<Pixels> ReadImage(const roidb::Image& image) {
  std::string file;
  if (!image.has_encoded()) {
    FRCNN_ASSIGN_OR_RETURN(file, ReadFile(image.path()));
  }
  FRCNN_ASSIGN_OR_RETURN(
      Pixels pixels,
      DecodeNamed(image.path(), image.has_encoded() ? image.encoded() : file,
                  !image.ignore_orientation()));
  FRCNN_REQUIRE(
      pixels.width == image.width() && pixels.height == image.height(),
      image.path(), " is ", pixels.width, "x", pixels.height,
      ", but its labels are for ", image.width(), "x", image.height());
  return pixels;
}

absl::StatusOr<ImageHeader> CheckImage(std::string_view bytes) {
  FRCNN_ASSIGN_OR_RETURN(const ImageHeader header, InspectImage(bytes));
  FRCNN_RETURN_IF_ERROR(header.format == ImageFormat::kJpeg
                            ? CheckJpeg(bytes)
                            : Decode(bytes, /*rotate=*/false).status());
  return header;
}

absl::StatusOr<std::string> EncodeImage(const Pixels& pixels,
                                        std::string_view extension) {
  return Encode(pixels, std::string(extension), {});
}

absl::StatusOr<std::string> EncodeUncompressedPng(const Pixels& pixels) {
  return Encode(pixels, ".png",
                {cv::IMWRITE_PNG_COMPRESSION, 0, cv::IMWRITE_PNG_FILTER,
                 cv::IMWRITE_PNG_FILTER_NONE});
}

absl::Status WriteImage(const std::filesystem::path& path,
                        const Pixels& pixels) {
  const absl::StatusOr<std::string> bytes =
      EncodeImage(pixels, ExtensionOf(path));
  if (!bytes.ok()) return WithContext(bytes.status(), path.native());
  return WriteFile(path, *bytes);
}

}  // namespace frcnn
