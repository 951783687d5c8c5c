#include "frcnn/anchors/classic_layers.h"

#include <algorithm>
#include <cstdint>

#include "frcnn/anchors/anchor_targets.h"
#include "frcnn/anchors/proposals.h"
#include "frcnn/base/status.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/ops/classic_boxes.h"

namespace frcnn {
namespace {

struct ImageInfo {
  Tensor sizes;
  Tensor scales;
};

absl::StatusOr<ImageInfo> ParseImageInfo(const Tensor& im_info) {
  FRCNN_RETURN_IF_ERROR(RequireShape(im_info, "im_info", {kAnyLength, 3}));
  const int64_t images = im_info.dim(0);
  ImageInfo info{Tensor::Empty({images, 2}, DType::kInt32),
                 Tensor::Empty({images})};
  for (int64_t n = 0; n < images; ++n) {
    const float* row = im_info[n].data<float>();
    for (int j = 0; j < 3; ++j) {
      FRCNN_REQUIRE(
          row[j] > 0 && row[j] < 1e9f,
          "im_info's heights, widths and scales must be positive, not ",
          row[j]);
    }
    std::copy_n(row, 2, info.sizes[n].data<int32_t>());
    info.scales.data<float>()[n] = row[2];
  }
  return info;
}

absl::Status RequireOneMap(const AnchorGrid& grid) {
  FRCNN_REQUIRE(grid.levels.size() == 1 && grid.boxes.rank() == 3,
                "the classic layouts hold one feature map, and no tubes");
  return absl::OkStatus();
}

// [N, M, 4]: from each anchor inside the border to its best object, which is
// the first if it overlaps none.
absl::StatusOr<Tensor> DeltasOfAllAnchors(const AnchorGrid& grid,
                                          const Objects& objects,
                                          const Tensor& image_sizes,
                                          const AnchorTargetOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(Matches matches,
                         MatchAnchors(grid, objects, image_sizes, options));
  // With no objects, the border alone keeps an anchor from being negative.
  const int64_t images = image_sizes.dim(0);
  FRCNN_ASSIGN_OR_RETURN(const Matches inside,
                         MatchAnchors(grid, {Tensor::Empty({images, 0, 4})},
                                      image_sizes, options));
  const int64_t count = grid.offsets.back();
  const Selection all{Tensor::Empty({images, count}, DType::kInt32),
                      Tensor::Full<int32_t>({images}, count)};
  for (int64_t i = 0; i < images * count; ++i) {
    all.indices.data<int32_t>()[i] = i % count;
    matches.labels.data<int32_t>()[i] =
        inside.labels.data<int32_t>()[i] == kNegative ? kPositive : kIgnored;
    int32_t& object = matches.objects.data<int32_t>()[i];
    object = std::max(object, 0);
  }
  FRCNN_ASSIGN_OR_RETURN(
      const BoxTargets targets,
      MakeBoxTargets({grid.boxes}, objects, matches, all, BoxCoder{}));
  return targets.deltas;
}

// Writes image `n` of `sample` to `dense`, whose tensors are [N, M, ...].
void Scatter(const BoxTargets& sample, int64_t n,
             const AnchorTargetOptions& options,
             const DenseAnchorTargets& dense) {
  const int32_t count = sample.counts.data<int32_t>()[n];
  const int32_t negatives = count - sample.positive_counts.data<int32_t>()[n];
  const int32_t* indices = sample.indices[n].data<int32_t>();
  const int32_t* labels = sample.labels[n].data<int32_t>();
  const float* weights = sample.weights[n].data<float>();
  for (int32_t row = 0; row < count; ++row) {
    const int64_t anchor = n * dense.labels.dim(1) + indices[row];
    const bool positive = labels[row] > 0;
    const float outside = positive ? weights[row] / count
                          : options.has_positive_weight()
                              ? (1 - options.positive_weight()) / negatives
                              : 1.0f / count;
    dense.labels.data<int32_t>()[anchor] = labels[row];
    std::fill_n(dense.bbox_inside_weights.data<float>() + 4 * anchor, 4,
                positive);
    std::fill_n(dense.bbox_outside_weights.data<float>() + 4 * anchor, 4,
                outside);
  }
}

}  // namespace

AnchorOptions ClassicAnchorOptions() {
  AnchorOptions options;
  AnchorOptions::Level& level = *options.add_levels();
  for (const float size : {128, 256, 512}) level.add_sizes(size);
  options.set_style(AnchorOptions::CLASSIC);
  options.set_nominal_stride(true);
  return options;
}

AnchorTargetOptions ClassicAnchorTargetOptions() {
  AnchorTargetOptions options;
  options.set_allowed_border(0);
  return options;
}

ProposalOptions ClassicProposalOptions() {
  ProposalOptions options;
  options.set_train_pre_nms(12000);
  options.set_test_pre_nms(6000);
  options.set_test_post_nms(300);
  options.set_min_side(16);
  options.set_scale_min_side(true);
  options.set_drop_small_first(true);
  return options;
}

absl::StatusOr<DenseAnchorTargets> AnchorTargetLayer(
    const AnchorGrid& grid, const Tensor& gt_boxes, const Tensor& im_info,
    const Tensor& random_keys, const AnchorTargetOptions& options) {
  FRCNN_RETURN_IF_ERROR(RequireOneMap(grid));
  FRCNN_ASSIGN_OR_RETURN(const Objects objects, FromGtBoxes(gt_boxes));
  FRCNN_ASSIGN_OR_RETURN(const ImageInfo info, ParseImageInfo(im_info));
  const int64_t images = im_info.dim(0);
  FRCNN_REQUIRE(objects.boxes.dim(0) == images, "gt_boxes ",
                ToString(gt_boxes.shape()), " do not suit im_info ",
                ToString(im_info.shape()));
  FRCNN_ASSIGN_OR_RETURN(
      const BoxTargets sample,
      SampleAnchors(grid, objects, info.sizes, random_keys, options));
  const int64_t count = grid.offsets.back();
  DenseAnchorTargets dense{
      .labels = Tensor::Full<int32_t>({images, count}, kIgnored),
      .bbox_inside_weights = Tensor::Zeros({images, count, 4}),
      .bbox_outside_weights = Tensor::Zeros({images, count, 4})};
  FRCNN_ASSIGN_OR_RETURN(
      dense.bbox_targets,
      DeltasOfAllAnchors(grid, objects, info.sizes, options));
  for (int64_t n = 0; n < images; ++n) Scatter(sample, n, options, dense);

  const int64_t height = grid.levels[0].height;
  const int64_t width = grid.levels[0].width;
  const auto as_maps = [&](const Tensor& rows, int64_t per_anchor) {
    return rows.Reshaped({images, height, width, per_anchor * grid.per_cell})
        .Permuted({0, 3, 1, 2});
  };
  return DenseAnchorTargets{
      as_maps(dense.labels, 1)
          .Reshaped({images, 1, grid.per_cell * height, width}),
      as_maps(dense.bbox_targets, 4), as_maps(dense.bbox_inside_weights, 4),
      as_maps(dense.bbox_outside_weights, 4)};
}

absl::StatusOr<ClassicProposals> ProposalLayer(
    const AnchorGrid& grid, const Tensor& scores, const Tensor& deltas,
    const Tensor& im_info, const ProposalOptions& options, bool training) {
  FRCNN_RETURN_IF_ERROR(RequireOneMap(grid));
  FRCNN_ASSIGN_OR_RETURN(const ImageInfo info, ParseImageInfo(im_info));
  const int64_t images = im_info.dim(0);
  const int64_t anchors = grid.per_cell;
  const int64_t height = grid.levels[0].height;
  const int64_t width = grid.levels[0].width;
  FRCNN_RETURN_IF_ERROR(
      RequireShape(scores, "scores", {images, 2 * anchors, height, width}));
  FRCNN_RETURN_IF_ERROR(
      RequireShape(deltas, "deltas", {images, 4 * anchors, height, width}));

  const AnchorPredictions predictions{
      scores.Reshaped({images, 2, anchors, height, width})
          .Permuted({1, 0, 3, 4, 2})[1],
      deltas.Permuted({0, 2, 3, 1})};
  FRCNN_ASSIGN_OR_RETURN(const Proposals proposals,
                         Propose(grid, {&predictions, 1}, info.sizes, options,
                                 training, info.scales));
  ClassicProposals classic;
  FRCNN_ASSIGN_OR_RETURN(classic.rois, ToClassicRois(proposals.rois));
  classic.scores = Tensor::Empty({classic.rois.dim(0), 1});
  float* to = classic.scores.data<float>();
  for (int64_t n = 0; n < images; ++n) {
    to = std::copy_n(proposals.scores[n].data<float>(),
                     proposals.rois.counts.data<int32_t>()[n], to);
  }
  return classic;
}

}  // namespace frcnn
