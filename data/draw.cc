#include "frcnn/data/draw.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "opencv2/core.hpp"
#include "opencv2/imgproc.hpp"

namespace frcnn {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;

// Light enough for black text. Steps of the golden ratio keep hues far apart.
cv::Scalar ClassColour(int label) {
  const double hue = 6 * std::fmod(0.7 + 0.618034 * label, 1.0);
  const auto channel = [&](double peak) {
    const double distance = std::abs(std::remainder(hue - peak, 6.0));
    return 80 + 175 * std::clamp(2 - distance, 0.0, 1.0);
  };
  return {channel(0), channel(2), channel(4)};
}

std::string Caption(const roidb::Object& object,
                    std::span<const std::string> class_names) {
  const int label = object.label();
  const bool named =
      label >= 1 && label <= std::ssize(class_names) &&
      std::ranges::all_of(class_names[label - 1], absl::ascii_isprint);
  std::string caption =
      named ? class_names[label - 1] : absl::StrCat("class ", label);
  if (object.has_score())
    absl::StrAppendFormat(&caption, " %.2f", object.score());
  return caption;
}

// The pixel nearest to (x, y), which may be anywhere or not a number.
cv::Point NearestPixel(double x, double y, const cv::Mat& canvas) {
  return {cvRound(std::fmin(std::fmax(x, 0), canvas.cols - 1)),
          cvRound(std::fmin(std::fmax(y, 0), canvas.rows - 1))};
}

}  // namespace

void DrawObjects(std::span<const roidb::Object> objects,
                 std::span<const std::string> class_names, Pixels& pixels) {
  if (pixels.rgb.empty()) return;
  cv::Mat canvas(pixels.height, pixels.width, CV_8UC3, pixels.rgb.data());
  const double side = std::sqrt(static_cast<double>(canvas.total()));
  const int line_width = std::max(1, cvRound(side / 320));
  const double font_scale = std::max(0.3, side / 1200);
  const int stroke = std::max(1, cvRound(1.5 * font_scale));

  for (const roidb::Object& object : objects) {
    const roidb::Box& box = object.box();
    cv::rectangle(canvas, NearestPixel(box.x1(), box.y1(), canvas),
                  NearestPixel(box.x2() - 1, box.y2() - 1, canvas),
                  ClassColour(object.label()), line_width);
  }
  // Captions go over all lines, and the first (usually the surest) over the
  // rest.
  for (const roidb::Object& object : std::views::reverse(objects)) {
    const std::string caption = Caption(object, class_names);
    int descent = 0;
    const cv::Size text =
        cv::getTextSize(caption, kFont, font_scale, stroke, &descent);
    const cv::Size plate(text.width + 2 * stroke,
                         text.height + descent + 2 * stroke);
    cv::Point corner =
        NearestPixel(object.box().x1(), object.box().y1(), canvas);
    corner.x = std::max(
        0, std::min(corner.x - line_width / 2, canvas.cols - plate.width));
    if (corner.y >= plate.height) corner.y -= plate.height;
    cv::rectangle(canvas, cv::Rect(corner, plate), ClassColour(object.label()),
                  cv::FILLED);
    cv::putText(canvas, caption,
                corner + cv::Point(stroke, stroke + text.height), kFont,
                font_scale, cv::Scalar::all(0), stroke, cv::LINE_AA);
  }
}

}  // namespace frcnn
