// Chooses the regions that a box head trains on.

#ifndef FRCNN_SAMPLING_ROI_SAMPLING_H_
#define FRCNN_SAMPLING_ROI_SAMPLING_H_

#include "absl/status/statusor.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/sampling/sampling.pb.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// An image's candidates are its used `proposals`, then its objects. They are
// matched, sampled and encoded, into `options.samples()` rows for each image,
// foreground first. An image with no object has only background.
//
// `random_keys` is uint64 [N], for BalancedSample with Purpose::kRoiSample.
absl::StatusOr<BoxTargets> SampleRois(const BoxSets& proposals,
                                      const Objects& objects,
                                      const Tensor& random_keys,
                                      const RoiSamplingOptions& options,
                                      const BoxCoder& coder = kBoxHeadCoder);

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_ROI_SAMPLING_H_
