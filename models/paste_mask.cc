#include "frcnn/models/paste_mask.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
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
      if (taps.empty() || cell != taps.back().first)
        gaps.push_back(std::ssize(taps));
      taps.push_back({cell, cell + 1, place - cell});
    }
    gaps.push_back(std::ssize(taps));
  }

  int first = 0;
  std::vector<ResizeTap> taps;
  // Where each run of taps between the same two cells starts, and the last
  // ends.
  std::vector<int64_t> gaps;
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
    const auto is_set = [&](const ResizeTap& down) {
      return down.Blend(column[down.first], column[down.second]) > 0.5f;
    };
    // Between two cells a column changes at most once, so most of a large
    // mask's pixels need no look.
    for (size_t gap = 1; gap < rows.gaps.size(); ++gap) {
      auto first = rows.taps.begin() + rows.gaps[gap - 1];
      auto last = rows.taps.begin() + rows.gaps[gap];
      const bool starts_set = is_set(*first);
      if (starts_set == is_set(last[-1])) {
        if (!starts_set) continue;
      } else if (starts_set) {
        last = std::partition_point(first, last, is_set);
      } else {
        first = std::partition_point(first, last, std::not_fn(is_set));
      }
      const int64_t start = top + (first - rows.taps.begin());
      if (runs.counts().empty() || start > end) {
        runs.add_counts(start - end);
        runs.add_counts(0);
      }
      *runs.mutable_counts()->rbegin() += last - first;
      end = start + (last - first);
    }
    top += image.height;
  }
  const int64_t area = int64_t{image.width} * image.height;
  if (end < area) runs.add_counts(area - end);
  return runs;
}

}  // namespace frcnn
