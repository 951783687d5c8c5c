// Turns a box head's outputs into detections.

#ifndef FRCNN_OPS_DETECTIONS_H_
#define FRCNN_OPS_DETECTIONS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

struct SelectDetectionsOptions {
  BoxCoder coder = kBoxHeadCoder;
  // A detection's probability must be above this.
  float min_score = 0.05f;
  float min_side = 0.01f;
  // Of suppression within each class.
  float nms_iou = 0.5f;
  // D: the most detections in an image.
  int64_t max_detections = 100;
};

// By descending score.
struct DetectionSets {
  // [N, D, (T,) 4], clipped to the image.
  Tensor boxes;
  // int32 [N, D]: classes, from 1.
  Tensor labels;
  // [N, D].
  Tensor scores;
  // int32 [N].
  Tensor counts;
};

// `logits` is [N * R, K], where class 0 is the background, and `deltas` is
// [N * R, K * T * 4]. Only the classes that pass `min_score` after the softmax
// are decoded.
absl::StatusOr<DetectionSets> SelectDetections(
    const Tensor& logits, const Tensor& deltas, const BoxSets& rois,
    const Tensor& image_sizes, const SelectDetectionsOptions& options);

}  // namespace frcnn

#endif  // FRCNN_OPS_DETECTIONS_H_
