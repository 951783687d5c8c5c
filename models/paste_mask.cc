#include "frcnn/models/paste_mask.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "frcnn/ops/kernels/resize.h"

namespace frcnn {
namespace {

// The pixels along one side of the image that a mask covers.
struct Stretch {
  // The mask has `size` cells from `low` to `high`, and one of zeros each side.
  Stretch(float low, float high, int size, int pixels, bool aligned) {
    const float center = (high + low) * 0.5f;
    const float half =
        (high - low) * 0.5f * static_cast<float>((size + 2.0) / size);
    const float start = aligned ? center - half : std::trunc(center - half);
    const float end = aligned ? center + half : std::trunc(center + half) + 1;
    if (!(end > start)) return;
    const auto pixel = [&](float place) {
      return static_cast<int>(std::clamp<float>(std::round(place), 0, pixels));
    };
    first = pixel(start);
    for (int p = first; p < pixel(end); ++p) {
      const float place = std::clamp<float>(
          (size + 2) / (end - start) * (p - start + 0.5f) - 0.5f, 0, size + 1);
      const int cell = std::min(static_cast<int>(place), size);
      taps.push_back({cell, cell + 1, place - cell});
    }
  }

  int first = 0;
  std::vector<ResizeTap> taps;
};

}  // namespace

roidb::RunLengths PasteMask(std::span<const float> logits, int size,
                            const Box& box, ImageSize image, bool aligned) {
  // Column by column, as the runs go.
  const int64_t side = size + 2;
  std::vector<float> padded(side * side);
  for (int i = 0; i < size * size; ++i)
    padded[(i % size + 1) * side + i / size + 1] =
        1 / (1 + std::exp(-logits[i]));
  const Stretch columns(box.x1, box.x2, size, image.width, aligned);
  const Stretch rows(box.y1, box.y2, size, image.height, aligned);

  roidb::RunLengths runs;
  runs.set_height(image.height);
  runs.set_width(image.width);
  // Where the last run of set pixels ended.
  int64_t end = 0;
  std::vector<float> column(side);
  int64_t top = int64_t{columns.first} * image.height + rows.first;
  for (const ResizeTap across : columns.taps) {
    for (int64_t y = 0; y < side; ++y)
      column[y] = across.Blend(padded[across.first * side + y],
                               padded[across.second * side + y]);
    for (int64_t y = 0; y < std::ssize(rows.taps); ++y) {
      const ResizeTap down = rows.taps[y];
      if (!(down.Blend(column[down.first], column[down.second]) > 0.5f))
        continue;
      if (runs.counts().empty() || top + y > end) {
        runs.add_counts(top + y - end);
        runs.add_counts(0);
      }
      ++*runs.mutable_counts()->rbegin();
      end = top + y + 1;
    }
    top += image.height;
  }
  const int64_t area = int64_t{image.width} * image.height;
  if (end < area) runs.add_counts(area - end);
  return runs;
}

}  // namespace frcnn
