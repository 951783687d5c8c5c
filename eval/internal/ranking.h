// Turns detections into one ranked list of verdicts for each class. A scorer
// supplies only the rule that matches one class in one image.

#ifndef FRCNN_EVAL_INTERNAL_RANKING_H_
#define FRCNN_EVAL_INTERNAL_RANKING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/eval/detections.h"

namespace frcnn::eval_internal {

// One bit for each way of judging, such as an IoU threshold with a size range.
using Criteria = uint64_t;

// How a detection fared. It is false where it is neither a hit nor ignored.
struct Verdict {
  double score = 0;
  int32_t label = 0;
  int32_t rank = 0;  // Among its class in its image, from 0.
  Criteria hit = 0;
  Criteria ignored = 0;
};

using Objects = std::span<const roidb::Object* const>;

inline bool MustBeFound(const roidb::Object& truth) {
  return !truth.crowd() && !truth.difficult();
}

template <typename Range>
std::vector<const roidb::Object*> PointersTo(const Range& objects) {
  std::vector<const roidb::Object*> pointers;
  pointers.reserve(objects.size());
  for (const roidb::Object& object : objects) pointers.push_back(&object);
  return pointers;
}

// Sets `hit` and `ignored` for the detections of one class in one image, which
// come best first. It is called from several threads at once.
using Judge = absl::FunctionRef<void(const roidb::Image& image, Objects truths,
                                     Objects detections, std::span<Verdict>)>;

// For each category, the verdicts on its detections in all images, best first.
// An image contributes at most `max_detections` to a category, and nothing if
// it is unlabelled. The input has passed CheckBoxes.
std::vector<std::vector<Verdict>> RankByClass(const roidb::Roidb& truth,
                                              DetectionLists detections,
                                              int max_detections, Judge judge);

}  // namespace frcnn::eval_internal

#endif  // FRCNN_EVAL_INTERNAL_RANKING_H_
