// Reading and writing pictures: JPEG, PNG, BMP, TIFF and WebP.
//
// A file's bytes decide its format, not its name. Gray, palette, CMYK and
// 16-bit pictures become 8-bit RGB, and alpha is dropped. A truncated or
// damaged file, or one of over kMaxImagePixels, is an error. All functions are
// thread-safe. Reading a TIFF or BMP turns OpenCV's logging off for the
// process.

#ifndef FRCNN_DATA_IMAGE_H_
#define FRCNN_DATA_IMAGE_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/image_file.h"  // IWYU pragma: export
#include "frcnn/data/pixels.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

// The picture as a viewer shows it: with its EXIF rotation applied.
absl::StatusOr<Pixels> ReadImage(const std::filesystem::path& path);

// The pixels that `image`'s labels refer to, from `encoded` or else `path`.
// It is an error if they are not of the size that `image` states.
absl::StatusOr<Pixels> ReadImage(const roidb::Image& image);

// The header of a file that ReadImage can read. Damage can be anywhere, so all
// of the file is decoded to find out.
absl::StatusOr<ImageHeader> CheckImage(std::string_view bytes);

// A file's bytes, in the format of `extension`, such as ".png".
absl::StatusOr<std::string> EncodeImage(const Pixels& pixels,
                                        std::string_view extension);

// Larger than EncodeImage's, and several times quicker to write and to read.
absl::StatusOr<std::string> EncodeUncompressedPng(const Pixels& pixels);

// Writes atomically, in the format of `path`'s extension, and makes its folder.
absl::Status WriteImage(const std::filesystem::path& path,
                        const Pixels& pixels);

}  // namespace frcnn

#endif  // FRCNN_DATA_IMAGE_H_
