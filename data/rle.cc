#include "frcnn/data/rle.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/data/records.h"

namespace frcnn {

absl::StatusOr<std::vector<uint32_t>> DecodeRunLengths(std::string_view text) {
  // A character holds five bits of a signed number, lowest first, and a sixth
  // that says whether more follow.
  constexpr int kValueBits = 0x1F, kSignBit = 0x10, kMoreBit = 0x20;
  std::vector<uint32_t> counts;
  int64_t value = 0;
  int shift = 0;
  for (const char character : text) {
    const int code = character - '0';
    FRCNN_REQUIRE(code >= 0 && code < 64 && shift <= 30,
                  "the mask's counts are not COCO run lengths");
    value |= int64_t{code & kValueBits} << shift;
    shift += 5;
    if ((code & kMoreBit) != 0) continue;
    if ((code & kSignBit) != 0) value -= int64_t{1} << shift;
    // From the fourth on, a run is given relative to the last of its colour.
    if (counts.size() > 2) value += counts[counts.size() - 2];
    FRCNN_REQUIRE(std::in_range<uint32_t>(value), "the mask has a run of ",
                  value, " pixels");
    counts.push_back(value);
    value = 0;
    shift = 0;
  }
  FRCNN_REQUIRE(shift == 0, "the mask's counts are cut short");
  return counts;
}

roidb::Box MaskExtent(const roidb::Mask& mask) {
  std::optional<roidb::Box> box;
  const auto include = [&](double x, double y) {
    box = box ? MakeBox(std::min(box->x1(), x), std::min(box->y1(), y),
                        std::max(box->x2(), x), std::max(box->y2(), y))
              : MakeBox(x, y, x, y);
  };
  for (const roidb::Polygon& polygon : mask.polygons()) {
    for (int i = 0; i + 1 < polygon.points_size(); i += 2)
      include(polygon.points(i), polygon.points(i + 1));
  }
  const int64_t height = mask.runs().height();
  int64_t end = 0;
  for (int i = 0; height > 0 && i < mask.runs().counts_size(); ++i) {
    const int64_t begin = std::exchange(end, end + mask.runs().counts(i));
    if (i % 2 == 0 || begin == end) continue;
    const int64_t first_column = begin / height;
    const int64_t last_column = (end - 1) / height;
    const bool wraps = first_column != last_column;
    include(first_column, wraps ? 0 : begin % height);
    include(last_column + 1, wraps ? height : (end - 1) % height + 1);
  }
  return box.value_or(MakeBox(0, 0, 0, 0));
}

}  // namespace frcnn
