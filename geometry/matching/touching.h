// Finds which boxes of two sets meet, without trying every pair.

#ifndef FRCNN_GEOMETRY_MATCHING_TOUCHING_H_
#define FRCNN_GEOMETRY_MATCHING_TOUCHING_H_

#include <span>

#include "absl/functional/function_ref.h"
#include "frcnn/geometry/box.h"

namespace frcnn {

// Calls `visit(i, j)` once for each `a[i]` and `b[j]` that overlap or touch, in
// no stated order. Rounding corners to floats therefore loses no pair that
// overlaps. No corner is NaN; a box that is inverted meets nothing.
void ForEachTouchingPair(std::span<const Box> a, std::span<const Box> b,
                         absl::FunctionRef<void(int i, int j)> visit);

}  // namespace frcnn

#endif  // FRCNN_GEOMETRY_MATCHING_TOUCHING_H_
