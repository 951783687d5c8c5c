#include "frcnn/ops/internal/roi_pool_logic.h"

#include <limits>

#include "frcnn/base/status.h"

namespace frcnn {

absl::StatusOr<RoiPoolShape> MakeRoiPoolShape(const Shape& features,
                                              const RoiPoolOptions& options) {
  FRCNN_REQUIRE(
      options.height > 0 && options.width > 0 && options.spatial_scale > 0 &&
          std::isfinite(options.spatial_scale),
      "RoI pooling's height, width and spatial_scale must be positive");
  FRCNN_REQUIRE(features.size() == 4, "features must have four axes, not ",
                ToString(features));
  double size = 1;
  for (const int64_t length : features) {
    FRCNN_REQUIRE(length > 0, "features ", ToString(features), " are empty");
    size *= length;
  }
  FRCNN_REQUIRE(size <= std::numeric_limits<int32_t>::max(), "features ",
                ToString(features), " are too large for an int32 argmax");
  const bool channels_last = options.feature_layout == Layout::kNhwc;
  return RoiPoolShape{
      .options = options,
      .images = static_cast<int>(features[0]),
      .height = static_cast<int>(features[channels_last ? 1 : 2]),
      .width = static_cast<int>(features[channels_last ? 2 : 3]),
      .channels = static_cast<int>(features[channels_last ? 3 : 1])};
}

}  // namespace frcnn
