#include "frcnn/models/keypoint_head.h"

#include <utility>

#include "frcnn/base/status.h"
#include "frcnn/models/deconv_layer.h"
#include "frcnn/models/functions.h"
#include "frcnn/models/labels.h"
#include "frcnn/ops/heatmaps.h"

namespace frcnn {
namespace {

class KeypointHead : public Head {
 public:
  KeypointHead(const KeypointHeadConfig& config, int64_t keypoints,
               int64_t foreground, Tower tower, Parameters& parameters)
      : keypoints_(keypoints),
        upscale_(config.upscale()),
        size_(2 * config.pool_size() * upscale_),
        foreground_(foreground),
        tower_(std::move(tower)),
        predictor_(parameters,
                   {.name = "roi_heads.keypoint_predictor.kps_score_lowres",
                    .inputs = config.channels(),
                    .outputs = keypoints,
                    .kernel = 4,
                    .deviation = 0.01,
                    .predicts_keypoints = true}) {}

  absl::Status AddLosses(std::span<const Variable> features,
                         const BoxTargets& rois, const Minibatch& batch,
                         Objective& objective) const override {
    FRCNN_ASSIGN_OR_RETURN(UsedRows rows,
                           UsedRows::Of(rois.positive_counts, foreground_));
    FRCNN_ASSIGN_OR_RETURN(
        Tensor cells,
        MakeHeatmapTargets(rois, rows.capacity(), batch.keypoints, size_));
    FRCNN_RETURN_IF_ERROR(rows.DropUnlabelled(cells));
    FRCNN_ASSIGN_OR_RETURN(const Variable heatmaps,
                           Forward(features, {rois.boxes, rois.positive_counts},
                                   rows, objective.tape()));
    FRCNN_ASSIGN_OR_RETURN(cells, rows.Pack(cells));
    cells = cells.Reshaped({cells.size()});
    FRCNN_ASSIGN_OR_RETURN(const Tensor labelled, objective.Denominator(cells));
    FRCNN_ASSIGN_OR_RETURN(
        const Loss loss, SoftmaxCrossEntropy(heatmaps.value, cells, labelled));
    return objective.Add("keypoints", heatmaps, loss);
  }

  absl::Status Predict(std::span<const Variable> features,
                       const Minibatch& /*batch*/,
                       Predictions& predictions) const override {
    FRCNN_ASSIGN_OR_RETURN(predictions.keypoints,
                           PredictInChunks(predictions.detections,
                                           [&](const DetectionSets& found) {
                                             return Describe(features, found);
                                           }));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Tensor> Describe(std::span<const Variable> features,
                                  const DetectionSets& found) const {
    FRCNN_ASSIGN_OR_RETURN(const UsedRows rows,
                           UsedRows::Of(found.counts, found.boxes.dim(1)));
    FRCNN_ASSIGN_OR_RETURN(
        const Variable heatmaps,
        Forward(features, {found.boxes, found.counts}, rows, nullptr));
    FRCNN_ASSIGN_OR_RETURN(const Tensor boxes,
                           PackPerRegion(found.boxes, rows));
    FRCNN_ASSIGN_OR_RETURN(
        const Tensor points,
        DecodeHeatmaps(heatmaps.value, boxes.Reshaped({boxes.size() / 4, 4})));
    return UnpackPerFrame(points, rows, found.boxes, {keypoints_, 3});
  }

  // [U * T * K, S * S].
  absl::StatusOr<Variable> Forward(std::span<const Variable> features,
                                   const BoxSets& rois, const UsedRows& rows,
                                   Tape* tape) const {
    FRCNN_ASSIGN_OR_RETURN(Variable x,
                           tower_.Forward(features, rois, rows, tape));
    FRCNN_ASSIGN_OR_RETURN(x, predictor_.Forward(x, tape));
    return ToHeatmaps(x, upscale_, tape);
  }

  int64_t keypoints_;
  int upscale_;
  int size_;
  int64_t foreground_;
  Tower tower_;
  DeconvLayer predictor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Head>> BuildKeypointHead(
    const KeypointHeadConfig& config, const HeadContext& context,
    Parameters& parameters) {
  FRCNN_REQUIRE(config.upscale() >= 1 && config.upscale() <= 4,
                "keypoint_head.upscale must be from 1 to 4");
  const int64_t keypoints = std::ssize(LayoutOf(config).names);
  FRCNN_REQUIRE(config.skeletons_size() == context.classes && keypoints > 0,
                "keypoint_head.skeletons must have one entry for each class, "
                "and name a keypoint");
  for (const Skeleton& skeleton : config.skeletons()) {
    FRCNN_REQUIRE(
        skeleton.limbs_size() % 2 == 0 &&
            std::ranges::all_of(skeleton.limbs(),
                                [&](int end) {
                                  return end >= 0 &&
                                         end < skeleton.names_size();
                                }),
        "a skeleton's limbs must be pairs of its keypoints, counted from 0");
  }
  FRCNN_ASSIGN_OR_RETURN(
      Tower tower,
      Tower::Build(
          {"keypoint_head", config.pool_size(), config.aligned(),
           config.layers(), config.channels()},
          context,
          [](int i) { return absl::StrCat("roi_heads.keypoint_head.", 2 * i); },
          parameters));
  return std::make_unique<KeypointHead>(config, keypoints, context.foreground,
                                        std::move(tower), parameters);
}

}  // namespace frcnn
