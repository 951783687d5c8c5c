// What Match decides for one candidate, and its two passes on a device.

#ifndef FRCNN_OPS_KERNELS_MATCH_H_
#define FRCNN_OPS_KERNELS_MATCH_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/geometry/tube.h"
#include "frcnn/ops/internal/box_view.h"
#include "frcnn/ops/kernels/team.h"
#include "frcnn/ops/match.h"

namespace frcnn {

FRCNN_HOST_DEVICE inline bool WithinBorder(Tube candidate, const Box& image,
                                           const MatchOptions& options) {
  const float border = options.allowed_border;
  return Contains({-border, -border, image.x2 + border, image.y2 + border},
                  Hull(candidate));
}

// `is_best` says that the candidate is some object's best.
FRCNN_HOST_DEVICE inline int32_t MatchLabel(float best_iou, bool is_best,
                                            const MatchOptions& options) {
  if (best_iou < options.negative_iou) {
    if (is_best && !options.clobber_positives) return kPositive;
    return best_iou < options.min_negative_iou ? kIgnored : kNegative;
  }
  if (options.ignore_exact && best_iou >= 1) return kIgnored;
  return is_best || best_iou >= options.positive_iou ? kPositive : kIgnored;
}

// Whether an ignored `region` keeps `candidate` from being a negative.
FRCNN_HOST_DEVICE inline bool Shields(Tube region, Tube candidate,
                                      const MatchOptions& options) {
  return ShareInside(candidate, region) > 0.5f ||
         Iou(candidate, region) >= options.negative_iou;
}

// The checked arguments, and the results. In both kernels, an item is a
// candidate.
struct MatchProblem {
  BoxView candidates;
  ObjectView objects;
  // May be null.
  const int32_t* image_sizes;
  MatchOptions options;
  int32_t* labels;
  int32_t* best_objects;

  FRCNN_HOST_DEVICE bool Allowed(int64_t n, int64_t i) const {
    return image_sizes == nullptr ||
           WithinBorder(candidates.At(n, i), ImageBounds(image_sizes, n),
                        options);
  }
};

// Raises each object's best IoU, which starts as 0.
struct BestObjectKernel {
  static constexpr bool kScatters = true;

  MatchProblem problem;
  float* object_ious;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const ObjectView& objects = problem.objects;
    const int64_t n = item / problem.candidates.capacity;
    const int64_t i = item % problem.candidates.capacity;
    if (i >= problem.candidates.Count(n) || !problem.Allowed(n, i)) return;
    for (int64_t g = 0, count = objects.Count(n); g < count; ++g) {
      const float iou = Iou(problem.candidates.At(n, i), objects.At(n, g));
      float* best = object_ious + n * objects.capacity + g;
      // A stale value is only ever too low, and spares most atomics.
      if (iou > 0 && iou > *best) AtomicMax(best, iou);
    }
  }
};

struct MatchLabelKernel {
  MatchProblem problem;
  // Null without `keep_best_candidates`.
  const float* object_ious;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    const ObjectView& objects = problem.objects;
    const int64_t n = item / problem.candidates.capacity;
    const int64_t i = item % problem.candidates.capacity;
    int32_t label = kIgnored;
    int32_t best_object = -1;
    if (i < problem.candidates.Count(n) && problem.Allowed(n, i)) {
      const Tube tube = problem.candidates.At(n, i);
      float best_iou = 0;
      bool is_best = false;
      bool shielded = false;
      for (int64_t g = 0, count = objects.Count(n); g < count; ++g) {
        if (objects.Ignored(n, g)) {
          shielded |= Shields(objects.At(n, g), tube, problem.options);
          continue;
        }
        const float iou = Iou(tube, objects.At(n, g));
        is_best |= iou > 0 && object_ious &&
                   iou == object_ious[n * objects.capacity + g];
        if (iou > best_iou) {
          best_iou = iou;
          best_object = g;
        }
      }
      label = MatchLabel(best_iou, is_best, problem.options);
      if (label == kNegative && shielded) label = kIgnored;
    }
    problem.labels[item] = label;
    problem.best_objects[item] = best_object;
  }
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_MATCH_H_
