// The one preparation of images that training, evaluation and detection share.
//
//   FRCNN_ASSIGN_OR_RETURN(const Preprocessor preprocessor,
//                          Preprocessor::Create(options));
//   FRCNN_ASSIGN_OR_RETURN(const Minibatch batch,
//                          preprocessor.Prepare({ViewOf(pixels)}));

#ifndef FRCNN_SAMPLING_PREPROCESSOR_H_
#define FRCNN_SAMPLING_PREPROCESSOR_H_

#include <array>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "frcnn/base/random.h"
#include "frcnn/data/pixels.h"
#include "frcnn/data/transform.h"
#include "frcnn/ops/resize.h"
#include "frcnn/sampling/minibatch.h"
#include "frcnn/sampling/sampling.pb.h"

namespace frcnn {

// Valid while `pixels` is.
RgbView ViewOf(const Pixels& pixels);

// A change of colours: channel c, from 0 to 1, becomes gain[c] * c + offset[c].
struct Tint {
  std::array<float, 3> gain = {1, 1, 1};
  std::array<float, 3> offset = {0, 0, 0};
};

// Thread-safe.
class Preprocessor {
 public:
  // An error names the option that is invalid.
  static absl::StatusOr<Preprocessor> Create(const PreprocessOptions& options);

  // A batch to detect on: its images, sizes and sources. A `device` does the
  // resizing, and holds the batch.
  absl::StatusOr<Minibatch> Prepare(const std::vector<RgbView>& images,
                                    Device* device = nullptr) const;

  // The steps of Prepare follow, for callers that augment or split a batch.

  ImageTransform TestTransform(ImageSize size) const;
  // Draws the scale and the flip from the image's key, or with scale_per_batch,
  // the scale from the batch's.
  ImageTransform TrainTransform(ImageSize size, RandomKey image_key,
                                RandomKey batch_key) const;

  // Crops and turns a source that has that transform, as the options allow.
  void CropAndTurn(RandomKey image_key, RandomKey batch_key,
                   ImageSource& source) const;
  Tint TrainTint(RandomKey image_key) const;

  // The size of a batch that holds all of `transforms`.
  ImageSize PaddedSize(std::span<const ImageTransform> transforms) const;

  // A batch of size `padded`, with one transform and any tint for each
  // image. If there are T images for each transform, they are clips.
  absl::StatusOr<Minibatch> Apply(std::span<const RgbView> images,
                                  std::span<const ImageTransform> transforms,
                                  ImageSize padded, Device* device = nullptr,
                                  std::span<const Tint> tints = {}) const;

 private:
  explicit Preprocessor(PreprocessOptions options);

  ImageTransform Scaled(ImageSize size, int short_side) const;
  RandomKey SizeKey(RandomKey image_key, RandomKey batch_key) const;

  // With its empty lists filled in.
  PreprocessOptions options_;
};

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_PREPROCESSOR_H_
