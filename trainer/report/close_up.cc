#include "frcnn/trainer/report/close_up.h"

#include <algorithm>
#include <cmath>

#include "frcnn/base/status.h"
#include "frcnn/data/image.h"
#include "opencv2/imgproc.hpp"

namespace frcnn {
namespace {

constexpr double kAspect = 4.0 / 3;
constexpr double kLeastViewWidth = 128;
constexpr double kMostPixelsWide = 384;

// About `length` around `centre`, moved or cut to lie within [0, limit).
cv::Range Around(double centre, double length, int limit) {
  const int size = std::clamp<double>(std::ceil(length), 1, limit);
  const int start = std::clamp<double>(centre - size / 2.0, 0, limit - size);
  return {start, start + size};
}

}  // namespace

absl::StatusOr<CloseUp> TakeCloseUp(const Pixels& whole,
                                    const Box& subject) try {
  const double width = std::max({kLeastViewWidth, 1.8 * subject.width(),
                                 1.8 * kAspect * subject.height()});
  const cv::Range x = Around((subject.x1 + subject.x2) / 2, width, whole.width);
  const cv::Range y =
      Around((subject.y1 + subject.y2) / 2, width / kAspect, whole.height);

  const double scale = std::min(
      {1.0, kMostPixelsWide / x.size(), kMostPixelsWide / kAspect / y.size()});
  Pixels small = {.width = std::max<int>(1, x.size() * scale),
                  .height = std::max<int>(1, y.size() * scale)};
  small.rgb.resize(size_t{3} * small.width * small.height);
  const auto matrix = [](const Pixels& pixels) {
    return cv::Mat(pixels.height, pixels.width, CV_8UC3,
                   const_cast<uint8_t*>(pixels.rgb.data()));
  };
  cv::Mat result = matrix(small);
  cv::resize(matrix(whole)(y, x), result, result.size(), 0, 0, cv::INTER_AREA);
  FRCNN_ASSIGN_OR_RETURN(std::string jpeg, EncodeImage(small, ".jpg"));
  return CloseUp{{static_cast<float>(x.start), static_cast<float>(y.start),
                  static_cast<float>(x.end), static_cast<float>(y.end)},
                 std::move(jpeg)};
} catch (const cv::Exception& error) {
  return absl::InternalError(error.what());
}

}  // namespace frcnn
