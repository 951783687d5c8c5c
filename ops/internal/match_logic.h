// What Match decides for one candidate.

#ifndef FRCNN_OPS_INTERNAL_MATCH_LOGIC_H_
#define FRCNN_OPS_INTERNAL_MATCH_LOGIC_H_

#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/geometry/tube.h"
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

}  // namespace frcnn

#endif  // FRCNN_OPS_INTERNAL_MATCH_LOGIC_H_
