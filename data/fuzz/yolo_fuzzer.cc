// Whatever parses must have known classes and finite coordinates.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/log/check.h"
#include "frcnn/data/yolo_text.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr int kClasses = 20;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  frcnn::StartsLikeYoloLabels(text);
  frcnn::ParseYoloNames(text).IgnoreError();
  for (const frcnn::YoloPose pose : {frcnn::YoloPose{}, {2, 2}, {2, 3}}) {
    frcnn::roidb::Image image;
    if (!frcnn::ParseYoloLabels(text, kClasses, pose, image).ok()) continue;
    frcnn::ScaleYoloLabels(250'000'000, 1, image);
    for (const frcnn::roidb::Object& object : image.objects()) {
      const frcnn::roidb::Box& box = object.box();
      CHECK(object.label() >= 1 && object.label() <= kClasses);
      CHECK(std::isfinite(box.x1() + box.y1() + box.x2() + box.y2()));
      CHECK(object.keypoints().empty() ||
            object.keypoints_size() == 3 * pose.keypoints);
      for (const float value : object.keypoints()) CHECK(std::isfinite(value));
    }
  }
  return 0;
}
