// How the convolution algorithms share work between threads.

#ifndef FRCNN_OPS_CPU_TASKS_H_
#define FRCNN_OPS_CPU_TASKS_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn::cpu {

struct Range {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
  Range Plus(int64_t offset) const { return {begin + offset, end + offset}; }
};

// [0, length) in nearly equal parts that start at multiples of `unit`.
class Partition {
 public:
  // Into `parts` parts, or as many as there are units, or one empty part.
  Partition(int64_t length, int64_t unit, int64_t parts);
  // Into as few parts as keep each within `limit`, a multiple of `unit`.
  static Partition WithLimit(int64_t length, int64_t unit, int64_t limit);

  int64_t parts() const { return parts_; }
  // No part is longer. A multiple of `unit`.
  int64_t longest() const;
  Range operator[](int64_t part) const;

 private:
  int64_t length_;
  int64_t unit_;
  int64_t units_;
  int64_t parts_;
};

// As ParallelFor, with `scratch_floats` of memory that stay with one thread,
// and so in its cache.
void ForEachTask(int64_t count, int64_t scratch_floats,
                 absl::FunctionRef<void(int64_t task, float* scratch)> run);

// One task of a weight gradient, which is a sum over items (pixels or tiles).
struct GradientTask {
  Range outputs;
  Range columns;
  Range items;
  // Shaped like the weights. The task sets its outputs' columns.
  float* gradient;
};

// Splits a weight gradient into tasks. With too few blocks of weights for the
// threads it splits the items too, and adds the results in a fixed order.
Tensor SumWeightGradient(
    const Shape& shape, const Partition& outputs, const Partition& columns,
    int64_t items, int64_t scratch_floats,
    absl::FunctionRef<void(const GradientTask&, float* scratch)> run);

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_TASKS_H_
