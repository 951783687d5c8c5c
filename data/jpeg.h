// JPEGs go straight to libjpeg, which OpenCV would leave to paint over damage
// and print about it.

#ifndef FRCNN_DATA_JPEG_H_
#define FRCNN_DATA_JPEG_H_

#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/pixels.h"

namespace frcnn {

// The pixels as stored. It is an error if the compressed data ends early, or
// loses its step so that the picture would be garbled from there on. The format
// has no checksum, so damage that leaves it well-formed passes.
absl::StatusOr<Pixels> DecodeJpeg(std::string_view bytes);

// DecodeJpeg's status, for less work.
absl::Status CheckJpeg(std::string_view bytes);

}  // namespace frcnn

#endif  // FRCNN_DATA_JPEG_H_
