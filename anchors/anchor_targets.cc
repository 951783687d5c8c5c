#include "frcnn/anchors/anchor_targets.h"

#include "frcnn/base/random.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/balanced_sample.h"
#include "frcnn/ops/match.h"

namespace frcnn {

absl::StatusOr<BoxTargets> SampleAnchors(const AnchorGrid& grid,
                                         const Objects& objects,
                                         const Tensor& image_sizes,
                                         const Tensor& random_keys,
                                         const AnchorTargetOptions& options) {
  const bool has_border = options.has_allowed_border();
  FRCNN_REQUIRE(!has_border || image_sizes.defined(),
                "allowed_border needs image_sizes");
  const BoxSets anchors{grid.boxes};
  const MatchOptions match{
      .positive_iou = options.positive_iou(),
      .negative_iou = options.negative_iou(),
      .keep_best_candidates = true,
      .clobber_positives = options.clobber_positives(),
      .allowed_border = options.allowed_border(),
  };
  FRCNN_ASSIGN_OR_RETURN(
      const Matches matches,
      Match(anchors, objects, match, has_border ? image_sizes : Tensor()));
  FRCNN_ASSIGN_OR_RETURN(const Selection sample,
                         BalancedSample(matches.labels, options.samples(),
                                        options.positive_fraction(),
                                        random_keys, Purpose::kAnchorSample));
  Objects classless = objects;
  classless.labels = {};
  return MakeBoxTargets(anchors, classless, matches, sample, BoxCoder{});
}

}  // namespace frcnn
