#ifndef FRCNN_OPS_KERNELS_MASK_TARGETS_H_
#define FRCNN_OPS_KERNELS_MASK_TARGETS_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/internal/foreground_view.h"
#include "frcnn/ops/kernels/roi_align.h"
#include "frcnn/ops/mask_targets.h"
#include "frcnn/ops/object_masks.h"

namespace frcnn {

// RoIAlign on a mask that is known by its runs. An item is a cell.
struct MaskTargetsKernel {
  static constexpr int64_t kGrain = 1024;

  ForegroundView regions;
  const int32_t* changes;
  int64_t changes_per_image;
  const int32_t* spans;
  const MaskWindow* windows;
  const int32_t* image_sizes;
  MaskTargetOptions options;
  float* values;
  int32_t* labels;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int cells = options.size * options.size;
    const int cell = item % cells;
    const ForegroundView::Region region = regions.At(item / cells);
    const int begin = region.object < 0 ? 0 : spans[2 * region.object];
    const int end = region.object < 0 ? 0 : spans[2 * region.object + 1];
    const bool known = begin >= 0 && begin < end && end <= changes_per_image;
    if (cell == 0) labels[item / cells] = known ? 1 : -1;
    values[item] =
        known
            ? Cover(region, changes + region.image * changes_per_image + begin,
                    end - begin, cell / options.size, cell % options.size)
            : 0;
  }

  FRCNN_HOST_DEVICE float Cover(const ForegroundView::Region& region,
                                const int32_t* mask, int count, int bin_y,
                                int bin_x) const {
    const MaskWindow window = windows[region.image];
    const int height = image_sizes[2 * region.image];
    const int width = image_sizes[2 * region.image + 1];
    const RoiAlignOptions pooling = {
        .size = options.size, .sampling_ratio = 0, .aligned = options.aligned};
    const RoiAxis rows(region.box.y1, region.box.y2, 1, height, pooling);
    const RoiAxis columns(region.box.x1, region.box.x2, 1, width, pooling);
    const auto source_row = [&](int y) {
      return window.top + Nearest(y, window.height, height);
    };

    int top = height;
    int bottom = 0;
    float whole_column = 0;
    rows.ForEachTap(bin_y, [&](int y, float weight) {
      top = y < top ? y : top;
      bottom = y > bottom ? y : bottom;
      whole_column += weight;
    });
    top = source_row(top);
    bottom = source_row(bottom);

    float sum = 0;
    columns.ForEachTap(bin_x, [&](int x, float weight) {
      x = Nearest(x, window.width, width);
      x = window.left + (window.mirrored ? window.width - 1 - x : x);
      const int start = x * window.original_height;
      const int passed = CountUpTo(mask, count, start + top);
      // Most cells are away from the outline.
      if (passed == count || mask[passed] > start + bottom) {
        sum += passed % 2 * weight * whole_column;
        return;
      }
      rows.ForEachTap(bin_y, [&](int y, float row_weight) {
        const int pixel = start + source_row(y);
        int next = passed;
        while (next < count && mask[next] <= pixel) ++next;
        sum += next % 2 * weight * row_weight;
      });
    });
    return sum;
  }

  // The pixel that `index` copies, when `from` pixels become `to`.
  FRCNN_HOST_DEVICE int Nearest(int index, int from, int to) const {
    const int source = static_cast<int>((index + (options.aligned ? 0.5f : 0)) *
                                        (static_cast<float>(from) / to));
    return source < from ? source : from - 1;
  }

  FRCNN_HOST_DEVICE static int CountUpTo(const int32_t* sorted, int count,
                                         int bound) {
    int passed = 0;
    for (; count > 1; count -= count / 2)
      passed += sorted[passed + count / 2 - 1] <= bound ? count / 2 : 0;
    return passed + (sorted[passed] <= bound);
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_MASK_TARGETS_H_
