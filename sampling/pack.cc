#include "frcnn/sampling/pack.h"

#include <algorithm>
#include <cstdint>

#include "frcnn/data/records.h"

namespace frcnn {
namespace {

void Store(const roidb::Box& box, float* to) {
  to[0] = box.x1();
  to[1] = box.y1();
  to[2] = box.x2();
  to[3] = box.y2();
}

}  // namespace

Objects PackObjects(const roidb::Roidb& roidb,
                    std::span<const ImageSource> sources, bool keep_difficult,
                    int64_t capacity) {
  const int64_t images = std::ssize(sources);
  for (const ImageSource& source : sources) {
    capacity =
        std::max<int64_t>(capacity, roidb.images(source.index).objects_size());
  }
  Objects packed{.boxes = Tensor::Zeros({images, capacity, 4}),
                 .counts = Tensor::Empty({images}, DType::kInt32),
                 .labels = Tensor::Full<int32_t>({images, capacity}, -1),
                 .ignored = Tensor::Zeros({images, capacity}, DType::kUInt8)};
  for (int64_t n = 0; n < images; ++n) {
    const roidb::Image& image = roidb.images(sources[n].index);
    int64_t row = n * capacity;
    for (const roidb::Object& object : image.objects()) {
      if (object.difficult() && !keep_difficult) continue;
      Store(sources[n].transform.Apply(object.box()),
            packed.boxes.data<float>() + 4 * row);
      packed.labels.data<int32_t>()[row] = object.label();
      packed.ignored.data<uint8_t>()[row++] =
          object.crowd() || object.difficult();
    }
    packed.counts.data<int32_t>()[n] = row - n * capacity;
  }
  return packed;
}

BoxSets PackProposals(const roidb::Roidb& roidb,
                      std::span<const ImageSource> sources, int64_t capacity) {
  const int64_t images = std::ssize(sources);
  for (const ImageSource& source : sources) {
    capacity = std::max<int64_t>(
        capacity, roidb.images(source.index).proposals().boxes_size() / 4);
  }
  BoxSets packed{Tensor::Zeros({images, capacity, 4}),
                 Tensor::Empty({images}, DType::kInt32)};
  for (int64_t n = 0; n < images; ++n) {
    const auto& corners = roidb.images(sources[n].index).proposals().boxes();
    packed.counts.data<int32_t>()[n] = corners.size() / 4;
    float* to = packed.boxes[n].data<float>();
    for (int i = 0; i + 4 <= corners.size(); i += 4) {
      Store(sources[n].transform.Apply(MakeBox(corners[i], corners[i + 1],
                                               corners[i + 2], corners[i + 3])),
            to + i);
    }
  }
  return packed;
}

ImageSource Unscaled(const roidb::Roidb& roidb, int64_t index, bool flip) {
  const roidb::Image& image = roidb.images(index);
  const ImageSize size{image.width(), image.height()};
  return {index, image.path(), {size, size, flip, /*scale=*/1}};
}

}  // namespace frcnn
