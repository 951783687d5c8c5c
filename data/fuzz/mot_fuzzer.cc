// Whatever parses must be in order, within the limits and finite.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/log/check.h"
#include "frcnn/data/video/mot_text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto rows =
      frcnn::ParseMot({reinterpret_cast<const char*>(data), size});
  if (!rows.ok()) return 0;
  CHECK(std::ranges::is_sorted(*rows, {}, &frcnn::MotRow::frame));
  for (const frcnn::MotRow& row : *rows) {
    CHECK(row.frame >= 1 && row.frame <= frcnn::kMaxMotFrames);
    const frcnn::roidb::Object object = frcnn::MotObject(row);
    const frcnn::roidb::Box& box = object.box();
    CHECK(std::isfinite(box.x1() + box.y1() + box.x2() + box.y2() +
                        object.score()));
    CHECK_GE(object.label(), 1);
    CHECK(!frcnn::MotLine(row.frame, object, /*with_label=*/true).empty());
  }
  return 0;
}
