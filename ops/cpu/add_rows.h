#ifndef FRCNN_OPS_CPU_ADD_ROWS_H_
#define FRCNN_OPS_CPU_ADD_ROWS_H_

#include <cstdint>

namespace frcnn::cpu {

// Adds `count` consecutive rows of `length` floats to `sum`, on this thread.
void AddRows(const float* rows, int64_t count, int64_t length, float* sum);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_ADD_ROWS_H_
