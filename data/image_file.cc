#include "frcnn/data/image_file.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "frcnn/base/status.h"
#include "frcnn/data/folder.h"

namespace frcnn {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";
constexpr std::string_view kExifPrefix = "Exif\0\0"sv;
constexpr std::string_view kTruncated = "the image is truncated";

// Reads past the end give zeros and empty strings, so that walks need few
// checks.
class Bytes {
 public:
  Bytes(std::string_view data, bool big_endian)
      : data_(data), big_endian_(big_endian) {}

  int64_t size() const { return std::ssize(data_); }

  int64_t Unsigned(int64_t at, int length) const {
    if (at + length > size()) return 0;
    int64_t value = 0;
    for (int i = 0; i < length; ++i) {
      value = value << 8 | static_cast<uint8_t>(
                               data_[at + (big_endian_ ? i : length - 1 - i)]);
    }
    return value;
  }

  std::string_view Text(int64_t at, int64_t length) const {
    return data_.substr(std::min(at, size()), std::max<int64_t>(length, 0));
  }

 private:
  std::string_view data_;
  bool big_endian_;
};

// Wide enough for whatever a file claims.
struct RawHeader {
  ImageFormat format;
  int64_t width = 0;
  int64_t height = 0;
  int orientation = 1;
};

// The integer under `tag` in the first directory of TIFF data, or 0.
int64_t TiffTag(std::string_view tiff, int tag) {
  constexpr int kLongType = 4;
  const Bytes bytes(tiff, tiff.starts_with("MM"));
  const int64_t directory = bytes.Unsigned(4, 4);
  for (int64_t i = 0; i < bytes.Unsigned(directory, 2); ++i) {
    const int64_t entry = directory + 2 + 12 * i;
    if (bytes.Unsigned(entry, 2) == tag) {
      return bytes.Unsigned(entry + 8,
                            bytes.Unsigned(entry + 2, 2) == kLongType ? 4 : 2);
    }
  }
  return 0;
}

int ExifOrientation(std::string_view exif) {
  if (exif.starts_with(kExifPrefix)) exif.remove_prefix(kExifPrefix.size());
  const int64_t orientation = TiffTag(exif, 0x112);
  return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation)
                                              : 1;
}

absl::StatusOr<RawHeader> InspectJpeg(std::string_view data) {
  constexpr int kEndOfImage = 0xD9, kStartOfScan = 0xDA, kExifSegment = 0xE1;
  const Bytes bytes(data, /*big_endian=*/true);
  RawHeader header{ImageFormat::kJpeg};
  bool has_scan = false;
  for (size_t at = 2; (at = data.find('\xFF', at)) < data.size() - 1;) {
    const int64_t marker = bytes.Unsigned(++at, 1);
    if (marker == kEndOfImage && has_scan) return header;
    // Stuffing, padding and restart markers have no length.
    if (marker <= 1 || marker == 0xFF ||
        (marker >= 0xD0 && marker <= kEndOfImage))
      continue;
    const int64_t length = bytes.Unsigned(at + 1, 2);
    const std::string_view body = bytes.Text(at + 3, length - 2);
    if (marker == kStartOfScan) {
      has_scan = true;
    } else if (marker == kExifSegment && body.starts_with(kExifPrefix)) {
      header.orientation = ExifOrientation(body);
    } else if (marker >> 4 == 0xC && marker != 0xC4 && marker != 0xC8 &&
               marker != 0xCC) {
      FRCNN_REQUIRE(body.empty() || body[0] == 8,
                    "only 8-bit JPEGs can be read");
      FRCNN_REQUIRE(header.width == 0, "the image is damaged");
      header.height = bytes.Unsigned(at + 4, 2);
      header.width = bytes.Unsigned(at + 6, 2);
    }
    at += 1 + length;
  }
  return absl::InvalidArgumentError(kTruncated);
}

// Calls `visit(type, body, whole chunk)`. Returns whether the last chunk is
// there.
template <typename Visitor>
bool ForEachPngChunk(std::string_view data, Visitor visit) {
  const Bytes bytes(data, /*big_endian=*/true);
  for (int64_t at = std::ssize(kPngSignature); at + 12 <= bytes.size();) {
    const int64_t length = bytes.Unsigned(at, 4);
    const std::string_view type = bytes.Text(at + 4, 4);
    visit(type, bytes.Text(at + 8, length), bytes.Text(at, length + 12));
    if (type == "IEND") return true;
    at += length + 12;
  }
  return false;
}

absl::StatusOr<RawHeader> InspectPng(std::string_view data) {
  const Bytes bytes(data, /*big_endian=*/true);
  RawHeader header{ImageFormat::kPng, bytes.Unsigned(16, 4),
                   bytes.Unsigned(20, 4)};
  const bool whole =
      ForEachPngChunk(data, [&](auto type, auto body, auto /*chunk*/) {
        if (type == "eXIf") header.orientation = ExifOrientation(body);
      });
  FRCNN_REQUIRE(whole, kTruncated);
  return header;
}

absl::StatusOr<RawHeader> InspectWebp(std::string_view data) {
  const Bytes bytes(data, /*big_endian=*/false);
  const int64_t end = 8 + bytes.Unsigned(4, 4);
  FRCNN_REQUIRE(end <= bytes.size(), kTruncated);
  RawHeader header{ImageFormat::kWebp};
  if (const std::string_view kind = bytes.Text(12, 4); kind == "VP8X") {
    header.width = bytes.Unsigned(24, 3) + 1;
    header.height = bytes.Unsigned(27, 3) + 1;
  } else if (kind == "VP8L") {
    header.width = (bytes.Unsigned(21, 4) & 0x3FFF) + 1;
    header.height = (bytes.Unsigned(21, 4) >> 14 & 0x3FFF) + 1;
  } else {
    header.width = bytes.Unsigned(26, 2) & 0x3FFF;
    header.height = bytes.Unsigned(28, 2) & 0x3FFF;
  }
  for (int64_t at = 12; at + 8 <= end;) {
    const int64_t length = bytes.Unsigned(at + 4, 4);
    if (bytes.Text(at, 4) == "EXIF")
      header.orientation = ExifOrientation(bytes.Text(at + 8, length));
    at += 8 + length + length % 2;
  }
  return header;
}

RawHeader InspectBmp(std::string_view data) {
  const Bytes bytes(data, /*big_endian=*/false);
  // A negative height means that rows run from the top.
  const int64_t height = static_cast<int32_t>(bytes.Unsigned(22, 4));
  return {ImageFormat::kBmp, bytes.Unsigned(18, 4), std::abs(height)};
}

// TIFF's decoder always rotates, so the rotated picture counts as the stored
// one.
RawHeader InspectTiff(std::string_view data) {
  RawHeader header{ImageFormat::kTiff, TiffTag(data, 0x100),
                   TiffTag(data, 0x101)};
  if (ImageHeader{.orientation = ExifOrientation(data)}.SwapsSides())
    std::swap(header.width, header.height);
  return header;
}

absl::StatusOr<RawHeader> Inspect(std::string_view data) {
  FRCNN_REQUIRE(!data.empty(), "the file is empty");
  if (data.starts_with("\xFF\xD8\xFF")) return InspectJpeg(data);
  if (data.starts_with(kPngSignature)) return InspectPng(data);
  if (data.starts_with("RIFF") && data.size() >= 12 &&
      data.substr(8, 4) == "WEBP")
    return InspectWebp(data);
  if (data.starts_with("BM")) return InspectBmp(data);
  if (data.starts_with("II*\0"sv) || data.starts_with("MM\0*"sv))
    return InspectTiff(data);
  return absl::InvalidArgumentError("not a JPEG, PNG, BMP, TIFF or WebP image");
}

}  // namespace

absl::StatusOr<ImageHeader> InspectImage(std::string_view bytes) {
  FRCNN_ASSIGN_OR_RETURN(const RawHeader raw, Inspect(bytes));
  FRCNN_REQUIRE(raw.width > 0 && raw.height > 0,
                "the image is truncated or damaged");
  FRCNN_REQUIRE(raw.width <= kMaxImagePixels / raw.height, "the image is ",
                raw.width, "x", raw.height, ", over the limit of ",
                kMaxImagePixels / 1'000'000, " megapixels");
  return ImageHeader{raw.format, static_cast<int>(raw.width),
                     static_cast<int>(raw.height), raw.orientation};
}

std::string StripPngMetadata(std::string_view png) {
  std::string stripped(kPngSignature);
  stripped.reserve(png.size());
  ForEachPngChunk(png, [&](auto type, auto /*body*/, auto chunk) {
    // The types of required chunks start with a capital.
    if (type[0] <= 'Z') stripped += chunk;
  });
  return stripped;
}

bool HasImageExtension(const std::filesystem::path& path) {
  constexpr std::array kExtensions = {".jpg"sv,  ".jpeg"sv, ".jfif"sv,
                                      ".png"sv,  ".bmp"sv,  ".tif"sv,
                                      ".tiff"sv, ".webp"sv};
  return std::ranges::count(kExtensions, ExtensionOf(path)) > 0;
}

absl::StatusOr<std::vector<std::filesystem::path>> ListImages(
    const std::filesystem::path& folder) {
  FRCNN_ASSIGN_OR_RETURN(std::vector<std::filesystem::path> files,
                         ListFiles(folder));
  std::erase_if(files,
                [](const auto& file) { return !HasImageExtension(file); });
  return files;
}

}  // namespace frcnn
