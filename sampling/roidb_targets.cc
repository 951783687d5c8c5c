#include "frcnn/sampling/roidb_targets.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "frcnn/base/status.h"
#include "frcnn/sampling/pack.h"
#include "frcnn/sampling/roi_sampling.h"

namespace frcnn {
namespace {

// A sample of one image with room for all its foreground and background.
absl::StatusOr<BoxTargets> AllTargets(const roidb::Roidb& roidb, int index,
                                      bool flip, RoiSamplingOptions options) {
  const ImageSource source = Unscaled(roidb, index, flip);
  const BoxSets proposals = PackProposals(roidb, {&source, 1});
  const Objects objects = PackObjects(roidb, {&source, 1});
  options.set_samples(1 + proposals.boxes.dim(1) + objects.boxes.dim(1));
  options.set_foreground_fraction(1);
  return SampleRois(proposals, objects, Tensor::Zeros({1}, DType::kUInt64),
                    options, BoxCoder{});
}

class Moments {
 public:
  void Add(double value) {
    ++count_;
    sum_ += value;
    squares_ += value * value;
  }

  double Mean() const { return count_ == 0 ? 0 : sum_ / count_; }

  double Deviation() const {
    // Below this, the spread is that of rounding.
    constexpr double kLeastVariance = 1e-10;
    const double variance =
        count_ == 0 ? 0 : squares_ / count_ - Mean() * Mean();
    return variance < kLeastVariance ? 1 : std::sqrt(variance);
  }

 private:
  int64_t count_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

}  // namespace

absl::StatusOr<int> RemoveUselessImages(const RoiSamplingOptions& options,
                                        roidb::Roidb& roidb) {
  std::vector<int> useful;
  for (int i = 0; i < roidb.images_size(); ++i) {
    FRCNN_ASSIGN_OR_RETURN(const BoxTargets targets,
                           AllTargets(roidb, i, /*flip=*/false, options));
    if (targets.counts.data<int32_t>()[0] > 0) useful.push_back(i);
  }
  const int kept = std::ssize(useful);
  const int removed = roidb.images_size() - kept;
  for (int i = 0; i < kept; ++i)
    roidb.mutable_images()->SwapElements(i, useful[i]);
  roidb.mutable_images()->DeleteSubrange(kept, removed);
  return removed;
}

absl::StatusOr<DeltaStatistics> MeasureDeltas(const roidb::Roidb& roidb,
                                              const RoiSamplingOptions& options,
                                              bool mirrored) {
  const int64_t classes = roidb.categories_size() + 1;
  std::vector<Moments> moments(4 * classes);
  for (int i = 0; i < roidb.images_size(); ++i) {
    for (const bool flip : {false, true}) {
      if (flip && !mirrored) continue;
      FRCNN_ASSIGN_OR_RETURN(const BoxTargets targets,
                             AllTargets(roidb, i, flip, options));
      for (int64_t row = 0; row < targets.positive_counts.data<int32_t>()[0];
           ++row) {
        const int64_t label = targets.labels.data<int32_t>()[row];
        FRCNN_REQUIRE(label >= 1 && label < classes, roidb.images(i).path(),
                      ": an object has the label ", label, ", but there are ",
                      classes - 1, " classes");
        for (int j = 0; j < 4; ++j)
          moments[4 * label + j].Add(targets.deltas.data<float>()[4 * row + j]);
      }
    }
  }
  DeltaStatistics statistics{Tensor::Empty({classes, 4}),
                             Tensor::Empty({classes, 4})};
  std::ranges::transform(moments, statistics.means.data<float>(),
                         &Moments::Mean);
  std::ranges::transform(moments, statistics.deviations.data<float>(),
                         &Moments::Deviation);
  return statistics;
}

}  // namespace frcnn
