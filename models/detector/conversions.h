// Between detector.h's types and the library's own.

#ifndef FRCNN_MODELS_DETECTOR_CONVERSIONS_H_
#define FRCNN_MODELS_DETECTOR_CONVERSIONS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/models/detector/detector.h"
#include "frcnn/ops/resize.h"

namespace frcnn {

absl::Status CheckImageView(const ImageView& image);

// `image`, which has been checked, itself if it is RGB, and otherwise a copy in
// `storage`.
RgbView AsRgb(const ImageView& image, std::vector<uint8_t>& storage);

Detection ToDetection(const roidb::Object& object,
                      const std::vector<std::string>& classes);

}  // namespace frcnn

#endif  // FRCNN_MODELS_DETECTOR_CONVERSIONS_H_
