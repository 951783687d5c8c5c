#include "frcnn/sampling/classic_blobs.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/ops/classic_boxes.h"
#include "frcnn/sampling/pack.h"
#include "frcnn/sampling/roi_sampling.h"

namespace frcnn {
namespace {

// The batch's images at their own sizes, mirrored as in the batch. The original
// matches boxes there, and scales them last.
absl::StatusOr<std::vector<ImageSource>> UnscaledSources(
    const roidb::Roidb& roidb, const Minibatch& batch) {
  std::vector<ImageSource> sources;
  for (const ImageSource& source : batch.sources) {
    FRCNN_REQUIRE(source.index >= 0 && source.index < roidb.images_size() &&
                      roidb.images(source.index).path() == source.name,
                  "the batch was not loaded from this roidb");
    FRCNN_REQUIRE(source.transform.scale > 0,
                  "classic blobs have one scale for both axes: load the batch "
                  "with scaling: CLASSIC");
    sources.push_back(Unscaled(roidb, source.index, source.transform.flip));
  }
  FRCNN_REQUIRE(!sources.empty(), "the batch has no image");
  return sources;
}

Tensor InLayout(const Tensor& images, Layout layout) {
  return layout == Layout::kNhwc ? images : images.Permuted({0, 3, 1, 2});
}

}  // namespace

PreprocessOptions ClassicPreprocessOptions() {
  PreprocessOptions options;
  options.set_short_side(600);
  options.set_max_long_side(1000);
  options.set_scaling(PreprocessOptions::CLASSIC);
  options.set_pad_multiple(1);
  options.set_flipped_entries(true);
  options.set_bgr(true);
  options.set_white(255);
  for (const float mean : {102.9801f, 115.9465f, 122.7717f}) {
    options.add_mean(mean);
    options.add_std(1);
  }
  return options;
}

RoiSamplingOptions FastRcnnSamplingOptions() {
  RoiSamplingOptions options;
  options.set_samples(64);
  options.set_min_background_iou(0.1f);
  options.set_round_quota(true);
  return options;
}

absl::StatusOr<RpnBlobs> MakeRpnBlobs(const roidb::Roidb& roidb,
                                      const Minibatch& batch, Layout layout) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<ImageSource> sources,
                         UnscaledSources(roidb, batch));
  RpnBlobs blobs{.data = InLayout(batch.images, layout),
                 .im_info = Tensor::Empty({std::ssize(sources), 3})};
  FRCNN_ASSIGN_OR_RETURN(blobs.gt_boxes, ToGtBoxes(PackObjects(roidb, sources),
                                                   batch.image_scales));
  float* to = blobs.im_info.data<float>();
  for (const ImageSource& source : batch.sources) {
    *to++ = source.transform.resized.height;
    *to++ = source.transform.resized.width;
    *to++ = source.transform.scale;
  }
  return blobs;
}

absl::StatusOr<RoiBlobs> MakeRoiBlobs(const roidb::Roidb& roidb,
                                      const Minibatch& batch,
                                      const RoiBlobOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(const std::vector<ImageSource> sources,
                         UnscaledSources(roidb, batch));
  FRCNN_REQUIRE(
      batch.random_keys.defined() && batch.proposals.boxes.defined(),
      "RoI blobs need a training batch that was loaded with proposals");
  const bool standardised = options.statistics.means.defined();
  FRCNN_ASSIGN_OR_RETURN(
      BoxTargets targets,
      SampleRois(PackProposals(roidb, sources),
                 PackObjects(roidb, sources, /*keep_difficult=*/false),
                 batch.random_keys, options.sampling,
                 standardised ? BoxCoder{} : options.coder));
  if (standardised) {
    FRCNN_ASSIGN_OR_RETURN(targets.deltas,
                           NormalizeDeltas(targets, options.statistics));
  }
  RoiBlobs blobs{.data = InLayout(batch.images, options.layout)};
  FRCNN_ASSIGN_OR_RETURN(blobs.targets,
                         StackRoiTargets(targets, roidb.categories_size() + 1,
                                         batch.image_scales));
  return blobs;
}

absl::StatusOr<RoiTargetBlobs> StackRoiTargets(const BoxTargets& targets,
                                               int classes,
                                               const Tensor& scales) {
  RoiTargetBlobs blobs;
  FRCNN_ASSIGN_OR_RETURN(blobs.rois, ToClassicRois(targets.sets(), scales));
  FRCNN_REQUIRE(classes > 0, "the number of classes must be positive, not ",
                classes);
  const int64_t width = int64_t{4} * classes;
  const int64_t rows = blobs.rois.dim(0);
  blobs.labels = Tensor::Empty({rows}, DType::kInt32);
  blobs.bbox_targets = Tensor::Zeros({rows, width});
  blobs.bbox_inside_weights = Tensor::Zeros({rows, width});
  int64_t row = 0;
  for (int64_t n = 0; n < targets.labels.dim(0); ++n) {
    const int32_t* labels = targets.labels[n].data<int32_t>();
    const float* deltas = targets.deltas[n].data<float>();
    const float* weights = targets.weights[n].data<float>();
    for (int64_t i = 0; i < targets.counts.data<int32_t>()[n]; ++i, ++row) {
      const int64_t label = labels[i];
      FRCNN_REQUIRE(label < classes, "a RoI has the label ", label,
                    ", but there are ", classes,
                    " classes with the background");
      blobs.labels.data<int32_t>()[row] = label;
      if (label <= 0) continue;
      const int64_t at = row * width + 4 * label;
      std::copy_n(deltas + 4 * i, 4, blobs.bbox_targets.data<float>() + at);
      std::fill_n(blobs.bbox_inside_weights.data<float>() + at, 4,
                  weights[i] > 0);
    }
  }
  blobs.bbox_outside_weights = blobs.bbox_inside_weights.Clone();
  return blobs;
}

}  // namespace frcnn
