#include "frcnn/trainer/proposals.h"

#include "frcnn/base/status.h"
#include "frcnn/sampling/roidb_targets.h"

namespace frcnn {

absl::StatusOr<int> FitToProposals(roidb::Roidb& roidb, ModelConfig& config) {
  FRCNN_ASSIGN_OR_RETURN(const int removed,
                         RemoveUselessImages(config.roi_sampling(), roidb));
  FRCNN_REQUIRE(roidb.images_size() > 0,
                "no training image has an object or a proposal to sample");
  if (config.box_head().has_class_statistics()) {
    const bool mirrored = config.preprocess().flipped_entries() ||
                          config.preprocess().flip_probability() > 0;
    FRCNN_ASSIGN_OR_RETURN(
        const DeltaStatistics measured,
        MeasureDeltas(roidb, config.roi_sampling(), mirrored));
    ClassStatistics& statistics =
        *config.mutable_box_head()->mutable_class_statistics();
    const auto assign = [](const Tensor& from, auto* to) {
      to->Assign(from.data<float>(), from.data<float>() + from.size());
    };
    assign(measured.means, statistics.mutable_means());
    assign(measured.deviations, statistics.mutable_deviations());
  }
  return removed;
}

}  // namespace frcnn
