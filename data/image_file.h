// What can be learnt about image files without decoding them.

#ifndef FRCNN_DATA_IMAGE_FILE_H_
#define FRCNN_DATA_IMAGE_FILE_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace frcnn {

inline constexpr int64_t kMaxImagePixels = 250'000'000;

enum class ImageFormat { kJpeg, kPng, kBmp, kTiff, kWebp };

struct ImageHeader {
  ImageFormat format = ImageFormat::kJpeg;
  // Of the pixels as stored, before any rotation.
  int width = 0;
  int height = 0;
  // EXIF's: 1 is upright, and 5 to 8 swap the sides. An invalid value gives 1.
  int orientation = 1;

  bool SwapsSides() const { return orientation >= 5; }
  // The width and height after the rotation.
  std::pair<int, int> ShownSize() const {
    return SwapsSides() ? std::pair(height, width) : std::pair(width, height);
  }
};

// Walks the structure of a whole file. Another format, a size of over
// kMaxImagePixels, and a truncated JPEG, PNG or WebP are errors.
absl::StatusOr<ImageHeader> InspectImage(std::string_view bytes);

// A PNG file's required chunks alone: the same pixels, without the colour
// profiles and comments whose flaws libpng would print warnings about.
std::string StripPngMetadata(std::string_view png);

// Whether `path` ends in one of those formats' extensions, in any case.
bool HasImageExtension(const std::filesystem::path& path);

// The image files in `folder` and below it, sorted, without hidden ones.
absl::StatusOr<std::vector<std::filesystem::path>> ListImages(
    const std::filesystem::path& folder);

}  // namespace frcnn

#endif  // FRCNN_DATA_IMAGE_FILE_H_
