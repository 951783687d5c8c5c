// A Loader's minibatch as the blobs of py-faster-rcnn's RoI data layer, in both
// of its modes and for any number of images, N.
//
// Corners are inclusive, and are scaled after they have been made so. As in the
// original, difficult objects are left out. The batch must come from a Loader
// on `roidb` with `scaling: CLASSIC`.

#ifndef FRCNN_SAMPLING_CLASSIC_BLOBS_H_
#define FRCNN_SAMPLING_CLASSIC_BLOBS_H_

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/ops/box_targets.h"
#include "frcnn/ops/layout.h"
#include "frcnn/ops/normalize_deltas.h"
#include "frcnn/sampling/minibatch.h"
#include "frcnn/sampling/sampling.pb.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// The original's settings. Its 128 RoIs are 64 from each of two images.
PreprocessOptions ClassicPreprocessOptions();
RoiSamplingOptions FastRcnnSamplingOptions();

struct RpnBlobs {
  // [N, 3, H, W] or [N, H, W, 3].
  Tensor data;
  // [N, 3]: each image's height and width before padding, and its scale.
  Tensor im_info;
  // [N, G, 5]: x1, y1, x2, y2, class, without crowds. An image with fewer than
  // G objects ends in rows of zeros.
  Tensor gt_boxes;
};

absl::StatusOr<RpnBlobs> MakeRpnBlobs(const roidb::Roidb& roidb,
                                      const Minibatch& batch,
                                      Layout layout = Layout::kNchw);

// R sampled regions: image by image, and in each the foreground first.
struct RoiTargetBlobs {
  // [R, 5]: batch index, x1, y1, x2, y2.
  Tensor rois;
  // int32 [R]; 0 is the background.
  Tensor labels;
  // [R, 4 * K]. A region of class c > 0 has its deltas, and weights of 1, in
  // columns 4c to 4c + 3. All else is 0.
  Tensor bbox_targets;
  Tensor bbox_inside_weights;
  Tensor bbox_outside_weights;
};

struct RoiBlobs {
  // As in RpnBlobs.
  Tensor data;
  RoiTargetBlobs targets;
};

struct RoiBlobOptions {
  RoiSamplingOptions sampling = FastRcnnSamplingOptions();
  // From MeasureDeltas. If they are given, they take the place of `coder`.
  DeltaStatistics statistics;
  BoxCoder coder = kBoxHeadCoder;
  Layout layout = Layout::kNchw;
};

// Samples from the precomputed proposals and the objects of a training batch.
absl::StatusOr<RoiBlobs> MakeRoiBlobs(const roidb::Roidb& roidb,
                                      const Minibatch& batch,
                                      const RoiBlobOptions& options = {});

// The result of SampleRois, laid out as the original's proposal target layer
// lays out its own. `classes` is K, and `scales` is as for ToClassicRois.
absl::StatusOr<RoiTargetBlobs> StackRoiTargets(const BoxTargets& targets,
                                               int classes,
                                               const Tensor& scales = {});

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_CLASSIC_BLOBS_H_
