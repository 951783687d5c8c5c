// What scorers require of their input. An error names the image.

#ifndef FRCNN_EVAL_INTERNAL_CHECKS_H_
#define FRCNN_EVAL_INTERNAL_CHECKS_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"

namespace frcnn::eval_internal {

// There is a list for each image, labels are known, and boxes and scores are
// finite.
absl::Status CheckBoxes(const roidb::Roidb& truth, DetectionLists detections);

// Also, an image's masks are whole and of its size, and that size is known.
absl::Status CheckMasks(const roidb::Roidb& truth, DetectionLists detections);

// Also, keypoints are finite, and where a class has true ones, its objects have
// that many or none. Gives that number for each category, or 0.
absl::StatusOr<std::vector<int>> CheckKeypoints(const roidb::Roidb& truth,
                                                DetectionLists detections);

}  // namespace frcnn::eval_internal

#endif  // FRCNN_EVAL_INTERNAL_CHECKS_H_
