#include "frcnn/anchors/anchor_targets.h"

#include "frcnn/base/random.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/balanced_sample.h"

namespace frcnn {

absl::StatusOr<Matches> MatchAnchors(const AnchorGrid& grid,
                                     const Objects& objects,
                                     const Tensor& image_sizes,
                                     const AnchorTargetOptions& options) {
  const bool has_border = options.has_allowed_border();
  FRCNN_REQUIRE(!has_border || image_sizes.defined(),
                "allowed_border needs image_sizes");
  const MatchOptions match{
      .positive_iou = options.positive_iou(),
      .negative_iou = options.negative_iou(),
      .keep_best_candidates = true,
      .clobber_positives = options.clobber_positives(),
      .allowed_border = options.allowed_border(),
  };
  return Match({grid.boxes}, objects, match,
               has_border ? image_sizes : Tensor());
}

absl::StatusOr<BoxTargets> SampleAnchors(const AnchorGrid& grid,
                                         const Objects& objects,
                                         const Tensor& image_sizes,
                                         const Tensor& random_keys,
                                         const AnchorTargetOptions& options) {
  FRCNN_REQUIRE(
      !options.has_positive_weight() ||
          (options.positive_weight() > 0 && options.positive_weight() < 1),
      "positive_weight must be between 0 and 1, not ",
      options.positive_weight());
  FRCNN_ASSIGN_OR_RETURN(const Matches matches,
                         MatchAnchors(grid, objects, image_sizes, options));
  FRCNN_ASSIGN_OR_RETURN(const Selection sample,
                         BalancedSample(matches.labels, options.samples(),
                                        options.positive_fraction(),
                                        random_keys, Purpose::kAnchorSample));
  Objects classless = objects;
  classless.labels = {};
  FRCNN_ASSIGN_OR_RETURN(
      BoxTargets targets,
      MakeBoxTargets({grid.boxes}, classless, matches, sample, BoxCoder{}));
  if (options.has_positive_weight()) {
    FRCNN_RETURN_IF_ERROR(
        ScalePositiveWeights(targets, options.positive_weight()));
  }
  return targets;
}

}  // namespace frcnn
