// Labels candidate boxes (anchors or proposals) by their IoU with objects.

#ifndef FRCNN_OPS_MATCH_H_
#define FRCNN_OPS_MATCH_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

inline constexpr int32_t kPositive = 1;
inline constexpr int32_t kNegative = 0;
inline constexpr int32_t kIgnored = -1;

struct MatchOptions {
  // A candidate whose best IoU is at least `positive_iou` is positive, one
  // below `negative_iou` is negative, and those between are ignored.
  float positive_iou = 0.5f;
  float negative_iou = 0.5f;
  // Each object's best candidates, with all ties, are positive too, provided
  // that they overlap it.
  bool keep_best_candidates = false;
  // ...unless they are below `negative_iou`.
  bool clobber_positives = false;
  // With `image_sizes`: how many pixels a candidate may reach past its image.
  // One that reaches further is ignored, and is no object's best.
  float allowed_border = 0;
  // A candidate whose best IoU is below this is ignored, and not negative.
  float min_negative_iou = 0;
  // One whose best IoU is 1 is ignored, and not positive.
  bool ignore_exact = false;
};

struct Matches {
  // int32 [N, M]: kPositive, kNegative or kIgnored.
  Tensor labels;
  // int32 [N, M]: the object with the best IoU, the first on ties; -1 if the
  // candidate overlaps none.
  Tensor objects;
};

// `candidates.boxes` is [N, M, (T,) 4], or [1, M, (T,) 4] for all images. In an
// image with no object, candidates are negative. Memory is O(M + G).
//
// An ignored region matches nothing. A candidate that would be negative is
// ignored instead if over half of it lies inside such a region, or if their IoU
// reaches `negative_iou`.
absl::StatusOr<Matches> Match(const BoxSets& candidates, const Objects& objects,
                              const MatchOptions& options,
                              const Tensor& image_sizes = {});

}  // namespace frcnn

#endif  // FRCNN_OPS_MATCH_H_
