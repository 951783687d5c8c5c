#include "frcnn/data/rle.h"

#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/data/records.h"

namespace frcnn {
namespace {

// A character holds five bits of a signed number, lowest first, and a sixth
// that says whether more follow.
constexpr int kValueBits = 0x1F, kSignBit = 0x10, kMoreBit = 0x20;

}  // namespace

absl::StatusOr<std::vector<uint32_t>> DecodeRunLengths(std::string_view text) {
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

std::string EncodeRunLengths(std::span<const uint32_t> counts) {
  std::string text;
  for (size_t i = 0; i < counts.size(); ++i) {
    int64_t rest = int64_t{counts[i]} - (i > 2 ? counts[i - 2] : 0);
    for (bool more = true; more;) {
      const int bits = static_cast<int>(rest & kValueBits);
      rest >>= 5;
      more = rest != ((bits & kSignBit) != 0 ? -1 : 0);
      text += static_cast<char>('0' + bits + (more ? kMoreBit : 0));
    }
  }
  return text;
}

int64_t RunsArea(const roidb::RunLengths& runs) {
  int64_t area = 0;
  for (int i = 1; i < runs.counts_size(); i += 2) area += runs.counts(i);
  return area;
}

roidb::Box MaskExtent(const roidb::Mask& mask) {
  BoxAround extent;
  for (const roidb::Polygon& polygon : mask.polygons()) {
    for (int i = 0; i + 1 < polygon.points_size(); i += 2)
      extent.Include(polygon.points(i), polygon.points(i + 1));
  }
  const int64_t height = mask.runs().height();
  int64_t end = 0;
  for (int i = 0; height > 0 && i < mask.runs().counts_size(); ++i) {
    const int64_t begin = std::exchange(end, end + mask.runs().counts(i));
    if (i % 2 == 0 || begin == end) continue;
    const int64_t first_column = begin / height;
    const int64_t last_column = (end - 1) / height;
    const bool wraps = first_column != last_column;
    extent.Include(first_column, wraps ? 0 : begin % height);
    extent.Include(last_column + 1, wraps ? height : (end - 1) % height + 1);
  }
  return extent.box();
}

}  // namespace frcnn
