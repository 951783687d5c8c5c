#include "frcnn/data/draw.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "opencv2/core.hpp"
#include "opencv2/imgproc.hpp"

namespace frcnn {
namespace {

constexpr int kFont = cv::FONT_HERSHEY_SIMPLEX;

// Light enough for black text. Steps of the golden ratio keep hues far apart.
cv::Scalar Colour(int64_t index) {
  const double hue =
      6 * std::fmod(0.7 + 0.618034 * std::abs(index % 10'000), 1.0);
  const auto channel = [&](double peak) {
    const double distance = std::abs(std::remainder(hue - peak, 6.0));
    return 80 + 175 * std::clamp(2 - distance, 0.0, 1.0);
  };
  return {channel(0), channel(2), channel(4)};
}

cv::Scalar ColourOf(const roidb::Object& object) {
  return Colour(object.has_track() ? object.track() : object.label());
}

std::string Caption(const roidb::Object& object,
                    std::span<const std::string> class_names) {
  const int label = object.label();
  const bool named =
      label >= 1 && label <= std::ssize(class_names) &&
      std::ranges::all_of(class_names[label - 1], absl::ascii_isprint);
  std::string caption =
      named ? class_names[label - 1] : absl::StrCat("class ", label);
  if (object.has_track()) absl::StrAppend(&caption, " #", object.track());
  if (object.has_score())
    absl::StrAppendFormat(&caption, " %.2f", object.score());
  return caption;
}

// The pixel nearest to (x, y), which may be anywhere or not a number.
cv::Point NearestPixel(double x, double y, const cv::Mat& canvas) {
  return {cvRound(std::fmin(std::fmax(x, 0), canvas.cols - 1)),
          cvRound(std::fmin(std::fmax(y, 0), canvas.rows - 1))};
}

void DrawBox(const roidb::Object& object, int line_width, cv::Mat& canvas) {
  const roidb::Box& box = object.box();
  cv::rectangle(canvas, NearestPixel(box.x1(), box.y1(), canvas),
                NearestPixel(box.x2() - 1, box.y2() - 1, canvas),
                ColourOf(object), line_width);
}

// Sets the mask's pixels in `cover`. Runs for a picture of another size are
// passed over.
void Rasterise(const roidb::Mask& mask, cv::Mat& cover) {
  constexpr int kFractionBits = 4;
  // OpenCV's coordinates are those of pixel centres.
  const auto fixed = [](double at) {
    return cvRound(std::fmin(std::fmax(at - 0.5, -1e5), 1e5) *
                   (1 << kFractionBits));
  };
  for (const roidb::Polygon& polygon : mask.polygons()) {
    std::vector<std::vector<cv::Point>> ring(1);
    for (int i = 0; i + 1 < polygon.points_size(); i += 2)
      ring[0].emplace_back(fixed(polygon.points(i)),
                           fixed(polygon.points(i + 1)));
    if (!ring[0].empty())
      cv::fillPoly(cover, ring, 1, cv::LINE_8, kFractionBits);
  }
  const roidb::RunLengths& runs = mask.runs();
  if (runs.height() != cover.rows || runs.width() != cover.cols) return;
  size_t end = 0;
  for (int i = 0; i < runs.counts_size(); ++i) {
    const size_t begin =
        std::exchange(end, std::min(end + runs.counts(i), cover.total()));
    for (size_t at = begin; i % 2 == 1 && at < end; ++at)
      cover.at<uint8_t>(at % cover.rows, at / cover.rows) = 1;
  }
}

void TintMask(const roidb::Object& object, cv::Mat& canvas) {
  constexpr double kOpacity = 0.45;
  cv::Mat cover = cv::Mat::zeros(canvas.size(), CV_8UC1);
  Rasterise(object.mask(), cover);
  const cv::Rect extent = cv::boundingRect(cover);
  if (extent.empty()) return;
  const cv::Mat tinted =
      canvas(extent) * (1 - kOpacity) + ColourOf(object) * kOpacity;
  tinted.copyTo(canvas(extent), cover(extent));
}

// Each keypoint has a colour of its own, so that a swapped pair shows.
void DrawPose(const roidb::Object& object, std::span<const int> skeleton,
              int line_width, cv::Mat& canvas) {
  const auto& points = object.keypoints();
  const auto labelled = [&](int k) {
    return k >= 0 && k < points.size() / 3 && points[3 * k + 2] > 0;
  };
  const auto at = [&](int k) {
    return NearestPixel(points[3 * k] - 0.5, points[3 * k + 1] - 0.5, canvas);
  };
  for (size_t i = 0; i + 1 < skeleton.size(); i += 2) {
    if (labelled(skeleton[i]) && labelled(skeleton[i + 1])) {
      cv::line(canvas, at(skeleton[i]), at(skeleton[i + 1]), ColourOf(object),
               line_width, cv::LINE_AA);
    }
  }
  for (int k = 0; k < points.size() / 3; ++k) {
    if (labelled(k))
      cv::circle(canvas, at(k), line_width + 1, Colour(k), cv::FILLED,
                 cv::LINE_AA);
  }
}

}  // namespace

void DrawObjects(std::span<const roidb::Object> objects,
                 std::span<const std::string> class_names, Pixels& pixels,
                 std::span<const int> skeleton) {
  if (pixels.rgb.empty()) return;
  cv::Mat canvas(pixels.height, pixels.width, CV_8UC3, pixels.rgb.data());
  const double side = std::sqrt(static_cast<double>(canvas.total()));
  const int line_width = std::max(1, cvRound(side / 320));
  const double font_scale = std::max(0.3, side / 1200);
  const int stroke = std::max(1, cvRound(1.5 * font_scale));

  for (const roidb::Object& object : objects) {
    if (object.has_mask()) TintMask(object, canvas);
  }
  for (const roidb::Object& object : objects) {
    DrawBox(object, line_width, canvas);
    DrawPose(object, skeleton, line_width, canvas);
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
    cv::rectangle(canvas, cv::Rect(corner, plate), ColourOf(object),
                  cv::FILLED);
    cv::putText(canvas, caption,
                corner + cv::Point(stroke, stroke + text.height), kFont,
                font_scale, cv::Scalar::all(0), stroke, cv::LINE_AA);
  }
}

void DrawOutlines(std::span<const roidb::Object> objects, Pixels& pixels) {
  if (pixels.rgb.empty()) return;
  cv::Mat canvas(pixels.height, pixels.width, CV_8UC3, pixels.rgb.data());
  for (const roidb::Object& object : objects) DrawBox(object, 1, canvas);
}

}  // namespace frcnn
