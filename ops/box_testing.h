// Seeded boxes, for tests and benchmarks.

#ifndef FRCNN_OPS_BOX_TESTING_H_
#define FRCNN_OPS_BOX_TESTING_H_

#include <cstdint>
#include <vector>

#include "frcnn/geometry/box.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// A tensor of `shape`, which ends in 4. Centres are uniform in `image`, and the
// logarithms of the sides are uniform from `min_side` to `max_side`. Corners
// are whole numbers, so that overlaps often tie.
Tensor RandomBoxes(Shape shape, const Box& image, float min_side,
                   float max_side, uint64_t seed);

// [1, R, 4].
Tensor BoxTensor(const std::vector<Box>& boxes);

// All the boxes of a tensor whose shape ends in 4.
std::vector<Box> ToBoxes(const Tensor& boxes);

}  // namespace frcnn

#endif  // FRCNN_OPS_BOX_TESTING_H_
