#ifndef FRCNN_OPS_KERNELS_ELEMENTWISE_H_
#define FRCNN_OPS_KERNELS_ELEMENTWISE_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/ops/kernels/activations.h"

namespace frcnn {

// Every elementwise pass of a device, so that those which follow each other
// cost one trip through memory. An item is a pack. All but `input` and `output`
// are optional, apply in this order, and may be the output too.
struct PointwiseKernel {
  Activations input;
  // One for each row.
  const float* scales = nullptr;
  // One for each column.
  Activations bias;
  int64_t packs_per_row = 1;
  Activations addend;
  bool relu = false;
  // The result is 0 wherever this is not positive.
  Activations gate;
  Activations output;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    Pack x = input.Load(item);
    if (scales) x = x * scales[item / packs_per_row];
    if (bias) x = x + bias.Load(item % packs_per_row);
    if (addend) x = x + addend.Load(item);
    if (relu) x = Pack::Of([&](int i) { return x[i] < 0 ? 0 : x[i]; });
    if (gate) {
      const Pack open = gate.Load(item);
      x = Pack::Of([&](int i) { return open[i] > 0 ? x[i] : 0; });
    }
    output.Store(item, x);
  }
};

// Output row r is `scale` times the sum of `run` input rows from r * run on, or
// of those that are left. An item is a pack of the output.
struct SumRowsKernel {
  Activations input;
  int64_t rows;
  int64_t packs_per_row;
  int64_t run;
  float scale;
  Activations output;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t first = item / packs_per_row * run;
    const int64_t column = item % packs_per_row;
    const int64_t end = first + run < rows ? first + run : rows;
    Pack sum;
    for (int64_t row = first; row < end; ++row)
      sum = sum + input.Load(row * packs_per_row + column);
    output.Store(item, sum * scale);
  }
};

// The backward pass of a mean over runs. An item is a pack of `sum`.
struct SpreadRowsKernel {
  Activations means;
  int64_t packs_per_row;
  int64_t run;
  Activations sum;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t row = item / packs_per_row / run;
    sum.Add(item, means.Load(row * packs_per_row + item % packs_per_row) *
                      (1.f / run));
  }
};

struct FoldBatchNormKernel {
  const float* weight;
  const float* bias;
  const float* mean;
  const float* variance;
  float epsilon;
  float* scale;
  float* shift;

  FRCNN_HOST_DEVICE void operator()(int64_t c) const {
    scale[c] = weight[c] / std::sqrt(variance[c] + epsilon);
    shift[c] = bias[c] - mean[c] * scale[c];
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_ELEMENTWISE_H_
