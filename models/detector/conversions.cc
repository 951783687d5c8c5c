#include "frcnn/models/detector/conversions.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/data/rle.h"

namespace frcnn {
namespace {

struct PixelLayout {
  int64_t bytes;
  // Where red, green and blue are.
  std::array<int, 3> places;
};

// In the order of PixelFormat.
constexpr PixelLayout kLayouts[] = {{3, {0, 1, 2}},
                                    {3, {2, 1, 0}},
                                    {1, {0, 0, 0}},
                                    {4, {0, 1, 2}},
                                    {4, {2, 1, 0}}};

Detection::Mask ToMask(const roidb::Mask& encoded) {
  const roidb::Box extent = MaskExtent(encoded);
  Detection::Mask mask = {
      .left = static_cast<int>(extent.x1()),
      .top = static_cast<int>(extent.y1()),
      .width = static_cast<int>(extent.x2() - extent.x1()),
      .height = static_cast<int>(extent.y2() - extent.y1())};
  mask.pixels.resize(int64_t{mask.width} * mask.height);
  const int64_t rows = encoded.runs().height();
  int64_t start = 0;
  bool inside = false;
  for (const uint32_t length : encoded.runs().counts()) {
    for (int64_t i = start; inside && i < start + length; ++i)
      mask.pixels[(i % rows - mask.top) * mask.width + i / rows - mask.left] =
          1;
    start += length;
    inside = !inside;
  }
  return mask;
}

}  // namespace

absl::Status CheckImageView(const ImageView& image) {
  constexpr int64_t kMaxPixels = 250'000'000;
  FRCNN_REQUIRE(image.pixels && image.width > 0 && image.height > 0,
                "the image has no pixels");
  FRCNN_REQUIRE(int64_t{image.width} * image.height <= kMaxPixels,
                "an image of ", image.width, "x", image.height,
                " is over the limit of 250 megapixels");
  const auto format = static_cast<size_t>(image.format);
  FRCNN_REQUIRE(format < std::size(kLayouts), "the pixel format is unknown");
  const int64_t row = kLayouts[format].bytes * image.width;
  FRCNN_REQUIRE(
      image.row_stride == 0 || static_cast<int64_t>(image.row_stride) >= row,
      "a row_stride of ", static_cast<int64_t>(image.row_stride),
      " is less than a row's ", row, " bytes");
  return absl::OkStatus();
}

RgbView AsRgb(const ImageView& image, std::vector<uint8_t>& storage) {
  const PixelLayout layout = kLayouts[static_cast<int>(image.format)];
  const int64_t stride =
      image.row_stride > 0 ? image.row_stride : layout.bytes * image.width;
  if (image.format == PixelFormat::kRgb)
    return {image.pixels, image.width, image.height, stride};
  const int64_t row = int64_t{3} * image.width;
  storage.resize(row * image.height);
  ParallelForRanges(image.height, 64,
                    [&, layout, row](int64_t begin, int64_t end) {
                      for (int64_t y = begin; y < end; ++y) {
                        const uint8_t* from = image.pixels + y * stride;
                        uint8_t* const first = storage.data() + y * row;
                        for (uint8_t* to = first; to < first + row; to += 3) {
                          for (int c = 0; c < 3; ++c)
                            to[c] = from[layout.places[c]];
                          from += layout.bytes;
                        }
                      }
                    });
  return {storage.data(), image.width, image.height, row};
}

Detection ToDetection(const roidb::Object& object,
                      const std::vector<std::string>& classes) {
  const roidb::Box& box = object.box();
  Detection detection = {
      .class_index = object.label() - 1,
      .name = classes[object.label() - 1],
      .score = static_cast<float>(object.score()),
      .box = {static_cast<float>(box.x1()), static_cast<float>(box.y1()),
              static_cast<float>(box.x2()), static_cast<float>(box.y2())}};
  if (object.has_mask()) detection.mask = ToMask(object.mask());
  for (int k = 0; k < object.keypoint_scores_size(); ++k)
    detection.keypoints.push_back({object.keypoints(3 * k),
                                   object.keypoints(3 * k + 1),
                                   object.keypoint_scores(k)});
  return detection;
}

}  // namespace frcnn
