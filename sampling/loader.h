// Builds minibatches from a roidb.
//
//   FRCNN_ASSIGN_OR_RETURN(
//       const Loader loader,
//       Loader::ForTraining(roidb, preprocess, {.batch_size = 2, .seed = 1}));
//   FRCNN_ASSIGN_OR_RETURN(const Minibatch batch, loader.Load(step));

#ifndef FRCNN_SAMPLING_LOADER_H_
#define FRCNN_SAMPLING_LOADER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"
#include "frcnn/sampling/clips.h"
#include "frcnn/sampling/image_order.h"
#include "frcnn/sampling/minibatch.h"
#include "frcnn/sampling/preprocessor.h"
#include "frcnn/sampling/sampling.pb.h"

namespace frcnn {

struct LoaderOptions {
  // The global batch: the images of one step, over all its parts.
  int batch_size = 1;
  uint64_t seed = 0;
  // Also loads each image's precomputed proposals.
  bool proposals = false;
  // Where batches go, in its background. In training, their sizes are then
  // rounded up to a few buckets, so that it can replay its steps. All parts of
  // a batch get the same sizes.
  Device* device = nullptr;
  // In training. Images are never mirrored if the keypoints do not allow it.
  LabelOptions labels;
};

// A batch depends on its step alone, so loading is thread-safe and a run
// resumes anywhere. The roidb must outlive the loader.
class Loader {
 public:
  // Shuffles and augments the key frames of Clips, for any number of steps. The
  // image at `position` of a step's global batch has the key
  // RandomKey(seed).Fork(Purpose::kMinibatch).Fork(step).Fork(position).
  static absl::StatusOr<Loader> ForTraining(const roidb::Roidb& roidb,
                                            const PreprocessOptions& preprocess,
                                            const LoaderOptions& options);

  // Takes each image once, alone, in order and unaugmented, in
  // steps_per_epoch() steps, of which the last may be short.
  static absl::StatusOr<Loader> ForEvaluation(
      const roidb::Roidb& roidb, const PreprocessOptions& preprocess,
      const LoaderOptions& options = {});

  // Rounded up.
  int64_t steps_per_epoch() const;

  // The global batch of `step`, from 0.
  absl::StatusOr<Minibatch> Load(int64_t step) const;

  // Its images [first, first + count), exactly as Load(step) has them, padding
  // included: for accumulating gradients, or sharing a step among processes.
  absl::StatusOr<Minibatch> Load(int64_t step, int first, int count) const;

 private:
  Loader(const roidb::Roidb& roidb, Preprocessor preprocessor,
         LoaderOptions options);

  int64_t EntriesPerEpoch() const;
  int BatchSize(int64_t step) const;
  // Every image of the global batch, without its pixels.
  std::vector<ImageSource> Plan(int64_t step) const;
  absl::StatusOr<Minibatch> Assemble(int64_t step, int first, int count) const;
  // For `batch.sources`, which are part of `whole`.
  void AddLabels(std::span<const ImageSource> whole, Minibatch& batch) const;
  RandomKey KeyOf(int64_t step, int position) const;

  const roidb::Roidb* roidb_;
  Preprocessor preprocessor_;
  LoaderOptions options_;
  // In training only.
  std::optional<Clips> clips_;
  std::optional<ImageOrder> order_;
  // If so, the second half of an epoch's entries is the first, mirrored.
  bool flipped_entries_ = false;
};

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_LOADER_H_
