// Greedy non-maximum suppression.

#ifndef FRCNN_OPS_NMS_H_
#define FRCNN_OPS_NMS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct NmsOptions {
  // A box is suppressed by a better one that was kept if their IoU is above
  // this.
  float max_iou = 0.5f;
  // The most boxes to keep in an image, over all groups.
  int64_t max_kept = 100;
  // A box with a shorter side takes no part.
  float min_side = 0;
};

// The boxes that are kept, [N, max_kept], in the order of TopK. `scores` is
// [N, R]. Boxes suppress each other only within a group, such as a pyramid
// level or a class; `groups` is int32 [N, R], or undefined for a single group.
// A box with a negative group, or with a NaN corner, takes no part.
absl::StatusOr<Selection> Nms(const BoxSets& boxes, const Tensor& scores,
                              const Tensor& groups, const NmsOptions& options);

}  // namespace frcnn

#endif  // FRCNN_OPS_NMS_H_
