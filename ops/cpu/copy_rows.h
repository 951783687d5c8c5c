#ifndef FRCNN_OPS_CPU_COPY_ROWS_H_
#define FRCNN_OPS_CPU_COPY_ROWS_H_

#include <cstdint>

namespace frcnn::cpu {

// Where rows start: row i at data[i * stride].
template <typename T>
struct StridedRows {
  T* data;
  int64_t stride;
};

// Copies `count` rows of `length` floats, on this thread, each multiplied
// element by element with `scale` unless that is null.
void CopyRows(StridedRows<const float> from, int64_t count, int64_t length,
              const float* scale, StridedRows<float> to);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_COPY_ROWS_H_
