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

  // One side of a cell, along an axis of the original image.
  struct Bin {
    RoiAxis axis;
    int number;
    // Of the resized image.
    int pixels;
    MaskWindow::Side side;
    bool aligned;

    // Calls `visit(pixel of the original, weight)`.
    template <typename Visit>
    FRCNN_HOST_DEVICE void ForEachTap(Visit visit) const {
      const float step = static_cast<float>(side.length) / pixels;
      axis.ForEachTap(number, [&](int pixel, float weight) {
        const int nearest =
            static_cast<int>((pixel + (aligned ? 0.5f : 0)) * step);
        const int inside = nearest < side.length ? nearest : side.length - 1;
        visit(side.start + (side.reversed ? side.length - 1 - inside : inside),
              weight);
      });
    }
  };

  FRCNN_HOST_DEVICE float Cover(const ForegroundView::Region& region,
                                const int32_t* mask, int count, int bin_y,
                                int bin_x) const {
    const MaskWindow window = windows[region.image];
    const auto bin = [&](bool down, MaskWindow::Side side) {
      const int pixels = image_sizes[2 * region.image + !down];
      const Box& box = region.box;
      const RoiAlignOptions pooling = {.size = options.size,
                                       .sampling_ratio = 0,
                                       .aligned = options.aligned};
      return Bin{RoiAxis(down ? box.y1 : box.x1, down ? box.y2 : box.x2, 1,
                         pixels, pooling),
                 down ? bin_y : bin_x, pixels, side, options.aligned};
    };
    const Bin rows = bin(window.transposed == 0, window.y);
    const Bin columns = bin(window.transposed != 0, window.x);

    int top = window.original_height;
    int bottom = 0;
    float whole_column = 0;
    rows.ForEachTap([&](int y, float weight) {
      top = y < top ? y : top;
      bottom = y > bottom ? y : bottom;
      whole_column += weight;
    });

    float sum = 0;
    columns.ForEachTap([&](int x, float weight) {
      const int start = x * window.original_height;
      const int passed = CountUpTo(mask, count, start + top);
      // Most cells are away from the outline.
      if (passed == count || mask[passed] > start + bottom) {
        sum += passed % 2 * weight * whole_column;
        return;
      }
      rows.ForEachTap([&](int y, float row_weight) {
        int next = passed;
        while (next < count && mask[next] <= start + y) ++next;
        sum += next % 2 * weight * row_weight;
      });
    });
    return sum;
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
