#include "frcnn/sampling/roi_sampling.h"

#include "frcnn/base/random.h"
#include "frcnn/base/status.h"
#include "frcnn/ops/balanced_sample.h"
#include "frcnn/ops/match.h"
#include "frcnn/ops/rows.h"

namespace frcnn {

absl::StatusOr<BoxTargets> SampleRois(const BoxSets& proposals,
                                      const Objects& objects,
                                      const Tensor& random_keys,
                                      const RoiSamplingOptions& options,
                                      const BoxCoder& coder) {
  FRCNN_ASSIGN_OR_RETURN(
      const BoxSets candidates,
      AppendBoxes(proposals, {objects.boxes, objects.counts}));
  const MatchOptions match{.positive_iou = options.foreground_iou(),
                           .negative_iou = options.background_iou(),
                           .min_negative_iou = options.min_background_iou(),
                           .ignore_exact = options.exclude_objects()};
  FRCNN_ASSIGN_OR_RETURN(const Matches matches,
                         Match(candidates, objects, match));
  FRCNN_ASSIGN_OR_RETURN(
      const Selection sample,
      BalancedSample(matches.labels, options.samples(),
                     options.foreground_fraction(), random_keys,
                     Purpose::kRoiSample, options.round_quota()));
  return MakeBoxTargets(candidates, objects, matches, sample, coder);
}

}  // namespace frcnn
