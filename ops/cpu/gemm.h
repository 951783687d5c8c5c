// The matrix product under every convolution: one thread, operands in cache.

#ifndef FRCNN_OPS_CPU_GEMM_H_
#define FRCNN_OPS_CPU_GEMM_H_

#include <cstdint>
#include <initializer_list>

namespace frcnn::cpu {

// Floats in a cache line, and in the widest vector.
inline constexpr int64_t kLine = 16;

// Rows that the kernel computes at once; blocks should be multiples of it.
inline constexpr int64_t kTileRows = 6;

// Columns that the kernel computes at once on this machine: 16 or 64.
int64_t PanelWidth();
inline constexpr int64_t kMostPanelWidth = 64;

// A stride of at least `length` that is an odd number of cache lines, so that
// rows do not compete for the same cache sets.
constexpr int64_t PaddedStride(int64_t length) {
  return ((length + kLine - 1) / kLine | 1) * kLine;
}

// Element (row, k) is data[row * row_stride + k * depth_stride].
struct LeftMatrix {
  const float* data;
  int64_t row_stride;
  int64_t depth_stride = 1;
};

// Row k of the p-th panel of PanelWidth() columns starts at
// data[p * panel_stride + k * depth_stride]. Rows are read in whole vectors.
struct RightMatrix {
  RightMatrix FromRow(int64_t k) const {
    return {data + k * depth_stride, depth_stride, panel_stride};
  }

  const float* data;
  int64_t depth_stride;
  int64_t panel_stride;
};

// Applied to each sum in this order. Null pointers are skipped.
struct Epilogue {
  const float* bias = nullptr;    // By column.
  const float* addend = nullptr;  // Laid out as the output, which it may be.
  bool relu = false;
  const float* gate = nullptr;  // Laid out as the output; 0 unless positive.

  // For an output that starts `offset` floats and `column` columns further on.
  Epilogue At(int64_t offset, int64_t column) const {
    return {bias ? bias + column : nullptr, addend ? addend + offset : nullptr,
            relu, gate ? gate + offset : nullptr};
  }
};

// Row r starts at data[row_stride * (row_indices ? row_indices[r] : r)].
struct OutputMatrix {
  float* data;
  int64_t row_stride;
  const int64_t* row_indices = nullptr;
};

struct ProductSize {
  int64_t rows;
  int64_t columns;
  int64_t depth;  // May be 0, for sums of 0.
};

// Memory that is needed next: `rows` runs of `length` floats, `stride` apart.
// It is never read, so it may pass the end of an array. Null `data` is none.
struct Upcoming {
  const float* data = nullptr;
  int64_t length = 0;
  int64_t rows = 1;
  int64_t stride = 0;
};

// output = epilogue(left * right). Meanwhile, when the memory bus would be
// idle, `upcoming` is fetched into the cache.
void Multiply(const ProductSize& size, const LeftMatrix& left,
              const RightMatrix& right, const OutputMatrix& output,
              const Epilogue& epilogue = {},
              std::initializer_list<Upcoming> upcoming = {});

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_GEMM_H_
