#include "frcnn/anchors/proposals.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/ops/decode_boxes.h"
#include "frcnn/ops/nms.h"
#include "frcnn/ops/rows.h"
#include "frcnn/ops/small_boxes.h"
#include "frcnn/ops/top_k.h"

namespace frcnn {
namespace {

absl::StatusOr<Proposals> Gather(const Tensor& boxes, const Tensor& scores,
                                 const Selection& rows) {
  Proposals proposals{.rois = {.counts = rows.counts}};
  FRCNN_ASSIGN_OR_RETURN(proposals.rois.boxes, GatherRows(boxes, rows.indices));
  FRCNN_ASSIGN_OR_RETURN(proposals.scores, GatherRows(scores, rows.indices));
  return proposals;
}

// The `limit` best anchors of level `l`, decoded, with the small ones dropped.
absl::StatusOr<Proposals> DecodeBest(const AnchorGrid& grid, int l,
                                     const AnchorPredictions& predictions,
                                     const Tensor& image_sizes,
                                     const Tensor& side_scales,
                                     const ProposalOptions& options,
                                     int64_t limit) {
  const int64_t images = image_sizes.dim(0);
  const int64_t count = grid.offsets[l + 1] - grid.offsets[l];
  const Tensor level_anchors =
      grid.boxes[0].Slice(grid.offsets[l], grid.offsets[l + 1]);
  Shape map = {images, grid.levels[l].height, grid.levels[l].width,
               grid.per_cell};
  FRCNN_RETURN_IF_ERROR(
      RequireShape(predictions.objectness, "objectness", map));
  map.back() *= level_anchors.size() / count;
  FRCNN_RETURN_IF_ERROR(RequireShape(predictions.deltas, "deltas", map));

  const auto as_boxes = [&](const Tensor& tensor, int64_t n) {
    Shape shape = level_anchors.shape();
    shape.insert(shape.begin(), n);
    return tensor.Reshaped(shape);
  };
  const Tensor scores = predictions.objectness.Reshaped({images, count});
  FRCNN_ASSIGN_OR_RETURN(
      const Tensor best,
      TopK(scores, options.drop_small_first() ? count : limit));
  FRCNN_ASSIGN_OR_RETURN(const Tensor anchors,
                         GatherRows(as_boxes(level_anchors, 1), best));
  FRCNN_ASSIGN_OR_RETURN(
      const Tensor deltas,
      GatherRows(as_boxes(predictions.deltas, images), best));
  Proposals decoded;
  FRCNN_ASSIGN_OR_RETURN(decoded.rois.boxes,
                         DecodeBoxes(deltas, anchors, image_sizes, BoxCoder{}));
  FRCNN_ASSIGN_OR_RETURN(decoded.scores, GatherRows(scores, best));
  FRCNN_RETURN_IF_ERROR(DropSmallBoxes(options.min_side(), side_scales,
                                       decoded.rois.boxes, decoded.scores));
  if (decoded.scores.dim(1) <= limit) return decoded;
  FRCNN_ASSIGN_OR_RETURN(const Tensor large, TopK(decoded.scores, limit));
  return Gather(decoded.rois.boxes, decoded.scores, {large});
}

}  // namespace

absl::StatusOr<Proposals> Propose(
    const AnchorGrid& grid, std::span<const AnchorPredictions> predictions,
    const Tensor& image_sizes, const ProposalOptions& options, bool training,
    const Tensor& image_scales) {
  FRCNN_RETURN_IF_ERROR(
      RequireShape(image_sizes, "image_sizes", {kAnyLength, 2}, DType::kInt32));
  FRCNN_REQUIRE(predictions.size() == grid.levels.size(),
                "there are predictions for ", predictions.size(),
                " levels, but anchors for ", grid.levels.size());
  const int64_t pre_nms =
      training ? options.train_pre_nms() : options.test_pre_nms();
  const int64_t post_nms =
      training ? options.train_post_nms() : options.test_post_nms();
  FRCNN_REQUIRE(pre_nms >= 0 && post_nms > 0,
                "the pre_nms and post_nms limits of proposals must be positive "
                "(or a pre_nms of 0, for all), not ",
                pre_nms, " and ", post_nms);
  FRCNN_REQUIRE(!options.scale_min_side() || image_scales.defined(),
                "scale_min_side needs image_scales");
  const Tensor side_scales = options.scale_min_side() ? image_scales : Tensor();

  std::vector<Tensor> level_boxes;
  std::vector<Tensor> level_scores;
  std::vector<Tensor> level_ids;
  for (int32_t l = 0; l < std::ssize(predictions); ++l) {
    FRCNN_ASSIGN_OR_RETURN(
        const Proposals best,
        DecodeBest(grid, l, predictions[l], image_sizes, side_scales, options,
                   pre_nms > 0 ? pre_nms : grid.offsets.back()));
    level_boxes.push_back(best.rois.boxes);
    level_scores.push_back(best.scores);
    level_ids.push_back(
        Tensor::Full(best.scores.shape(), l, best.scores.device()));
  }
  FRCNN_ASSIGN_OR_RETURN(const Tensor boxes, ConcatRows(level_boxes));
  FRCNN_ASSIGN_OR_RETURN(const Tensor scores, ConcatRows(level_scores));
  FRCNN_ASSIGN_OR_RETURN(const Tensor groups, ConcatRows(level_ids));

  const NmsOptions nms{.max_iou = options.nms_iou(),
                       .max_kept = std::min(post_nms, scores.dim(1))};
  FRCNN_ASSIGN_OR_RETURN(const Selection kept,
                         Nms({boxes}, scores, groups, nms));
  return Gather(boxes, scores, kept);
}

}  // namespace frcnn
