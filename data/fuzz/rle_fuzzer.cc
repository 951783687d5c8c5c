// Whatever decodes must survive encoding, and have an extent inside its mask.

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/log/check.h"
#include "frcnn/data/rle.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const auto counts = frcnn::DecodeRunLengths(
      {reinterpret_cast<const char*>(data + 1), size - 1});
  if (!counts.ok()) return 0;
  CHECK(frcnn::DecodeRunLengths(frcnn::EncodeRunLengths(*counts)) == counts);

  frcnn::roidb::Mask mask;
  frcnn::roidb::RunLengths& runs = *mask.mutable_runs();
  runs.set_height(data[0]);
  runs.mutable_counts()->Assign(counts->begin(), counts->end());
  const frcnn::roidb::Box box = frcnn::MaskExtent(mask);
  CHECK(box.y1() >= 0 && box.y2() <= runs.height());
  CHECK(runs.height() == 0 ||
        (box.x2() - box.x1()) * (box.y2() - box.y1()) >= frcnn::RunsArea(runs));
  return 0;
}
