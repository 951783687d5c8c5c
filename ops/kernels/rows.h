#ifndef FRCNN_OPS_KERNELS_ROWS_H_
#define FRCNN_OPS_KERNELS_ROWS_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/ops/internal/box_view.h"

namespace frcnn {

// These two move rows of any type, an item being one Word of the output.

template <typename Word>
struct GatherRowsKernel {
  const Word* rows;
  // In words; 0 if all images share the rows.
  int64_t image_stride;
  int64_t row_count;
  int64_t row_length;
  const int32_t* indices;
  int64_t indices_per_image;
  Word unused;
  Word* output;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t slot = item / row_length;
    const int32_t index = indices[slot];
    output[item] = index < 0 || index >= row_count
                       ? unused
                       : rows[slot / indices_per_image * image_stride +
                              index * row_length + item % row_length];
  }
};

template <typename Word>
struct CopyRowsKernel {
  const Word* input;
  int64_t input_stride;
  int64_t row_length;
  Word* output;
  int64_t output_stride;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t row = item / row_length;
    const int64_t column = item % row_length;
    output[row * output_stride + column] = input[row * input_stride + column];
  }
};

// An item is a row of the output, and one more in each image is its count.
struct AppendBoxesKernel {
  BoxView first;
  BoxView second;
  Box* boxes;
  int32_t* counts;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t capacity = first.capacity + second.capacity;
    const int64_t n = item / (capacity + 1);
    const int64_t i = item % (capacity + 1);
    const int64_t split = first.Count(n);
    const int64_t count = split + second.Count(n);
    if (i == capacity) {
      counts[n] = count;
      return;
    }
    for (int t = 0; t < first.frames; ++t) {
      boxes[(n * capacity + i) * first.frames + t] =
          i < split   ? first.At(n, i)[t]
          : i < count ? second.At(n, i - split)[t]
                      : Box{};
    }
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_ROWS_H_
