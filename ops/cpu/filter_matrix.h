#ifndef FRCNN_OPS_CPU_FILTER_MATRIX_H_
#define FRCNN_OPS_CPU_FILTER_MATRIX_H_

#include <cstdint>
#include <vector>

#include "frcnn/ops/cpu/gemm.h"
#include "frcnn/ops/cpu/tasks.h"

namespace frcnn::cpu {

// Scaled weights, [outputs, taps, inputs], seen as the right side of a product.
// Forward, its rows are (tap, input) and its columns the outputs. Backward, its
// rows are (one of `backward_taps`, output) and its columns the inputs.
struct FilterMatrix {
  const float* weight;
  const float* scale;  // By output; may be null.
  int64_t outputs;
  int64_t taps;
  int64_t inputs;
  bool backward = false;
  std::vector<int64_t> backward_taps;
};

// Writes `rows` rows of the PanelWidth() columns from `first_column` on,
// densely. Columns past the matrix's edge are zero.
void PackPanel(const FilterMatrix& filter, int64_t first_row, int64_t rows,
               int64_t first_column, float* panel);

// The weights behind a block of the matrix. Of a backward one, only those of
// its first row's tap.
Upcoming WeightsOf(const FilterMatrix& filter, Range rows, Range columns);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_FILTER_MATRIX_H_
