// What Fast R-CNN works out from a roidb and its proposals before it trains.

#ifndef FRCNN_SAMPLING_ROIDB_TARGETS_H_
#define FRCNN_SAMPLING_ROIDB_TARGETS_H_

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/ops/normalize_deltas.h"
#include "frcnn/sampling/sampling.pb.h"

namespace frcnn {

// Removes the images that offer SampleRois neither foreground nor background,
// and returns how many those were. The rest keep their order.
absl::StatusOr<int> RemoveUselessImages(const RoiSamplingOptions& options,
                                        roidb::Roidb& roidb);

// Each class's mean and deviation of unweighted deltas (BoxCoder{}'s), over all
// the foreground that SampleRois may draw. `mirrored` counts each image's
// mirror image too, as suits training with flips. Where there is no spread, as
// for the background or a class with no proposal, the deviation is 1.
absl::StatusOr<DeltaStatistics> MeasureDeltas(const roidb::Roidb& roidb,
                                              const RoiSamplingOptions& options,
                                              bool mirrored);

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_ROIDB_TARGETS_H_
