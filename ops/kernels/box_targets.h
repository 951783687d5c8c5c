

#ifndef FRCNN_OPS_KERNELS_BOX_TARGETS_H_
#define FRCNN_OPS_KERNELS_BOX_TARGETS_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/team.h"
#include "frcnn/ops/match.h"

namespace frcnn {

// The pointers are the data of Matches, Selection and BoxTargets. An item is a
// row, and `positive_counts` starts as 0.
struct BoxTargetsKernel {
  static constexpr bool kScatters = true;
  BoxView candidates;
  ObjectView objects;
  BoxCoder coder;
  const int32_t* match_labels;
  const int32_t* match_objects;
  const int32_t* indices;
  int64_t rows_per_image;

  int32_t* labels;
  int32_t* matched_objects;
  Box* boxes;
  Deltas* deltas;
  float* weights;
  int32_t* positive_counts;

  FRCNN_HOST_DEVICE void operator()(int64_t row) const {
    const int64_t n = row / rows_per_image;
    const int32_t index =
        indices[row] < candidates.capacity ? indices[row] : -1;
    const int64_t match = n * candidates.capacity + index;
    const int32_t label = index < 0 ? kIgnored : match_labels[match];
    const int32_t object = label == kPositive ? match_objects[match] : -1;
    const bool positive = object >= 0 && object < objects.Count(n);
    labels[row] = positive             ? objects.Label(n, object)
                  : label == kNegative ? 0
                                       : -1;
    matched_objects[row] = positive ? object : -1;

    for (int t = 0; t < candidates.frames; ++t) {
      const Box box = index < 0 ? Box{} : candidates.At(n, index)[t];
      const Box goal = positive ? objects.At(n, object)[t] : Box{};
      const float weight =
          box.empty() || goal.empty() ? 0 : objects.Visibility(n, object, t);
      const int64_t at = row * candidates.frames + t;
      boxes[at] = box;
      weights[at] = weight;
      deltas[at] = weight > 0 ? coder.Encode(goal, box) : Deltas{};
    }
    if (positive) AtomicAdd(positive_counts + n, 1);
  }
};

// An item is a weight.
struct PositiveWeightsKernel {
  float share;
  const int32_t* counts;
  const int32_t* positive_counts;
  int64_t per_image;
  float* weights;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const int64_t n = item / per_image;
    if (positive_counts[n] > 0)
      weights[item] *= share * counts[n] / positive_counts[n];
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_BOX_TARGETS_H_
