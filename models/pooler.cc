#include "frcnn/models/pooler.h"

#include "frcnn/base/profile.h"
#include "frcnn/base/status.h"
#include "frcnn/models/functions.h"

namespace frcnn {

absl::StatusOr<Pooler> Pooler::Build(const RoiAlignConfig& config,
                                     const std::vector<Level>& levels) {
  const int size = config.size();
  FRCNN_REQUIRE(size >= 1 && size <= 64, "roi_align.size must be from 1 to 64");
  FRCNN_REQUIRE(config.sampling_ratio() >= 0 && config.sampling_ratio() <= 16,
                "roi_align.sampling_ratio must be from 0 to 16");
  return Pooler(
      RoiAlignOptions{
          .size = size,
          .sampling_ratio = config.sampling_ratio(),
          .aligned = config.aligned(),
          .pyramid = {.finest_stride = static_cast<float>(levels[0].stride)}},
      {size, size, levels[0].channels});
}

absl::StatusOr<Pooler> Pooler::Build(const RoiPoolConfig& config,
                                     const std::vector<Level>& levels) {
  const int size = config.size();
  FRCNN_REQUIRE(size >= 1 && size <= 64, "roi_pool.size must be from 1 to 64");
  FRCNN_REQUIRE(levels.size() == 1,
                "roi_pool reads a single level; with fpn, use roi_align");
  return Pooler(RoiPoolOptions{.height = size,
                               .width = size,
                               .spatial_scale = 1.f / levels[0].stride},
                {size, size, levels[0].channels});
}

absl::StatusOr<Variable> Pooler::Forward(std::span<const Variable> features,
                                         const BoxSets& rois,
                                         Tape* tape) const {
  const ProfiledPart profiled("pooling regions");
  if (const auto* align = std::get_if<RoiAlignOptions>(&options_))
    return RoiAlign(features, rois, *align, tape);
  return RoiPool(features[0], rois, std::get<RoiPoolOptions>(options_), tape);
}

}  // namespace frcnn
