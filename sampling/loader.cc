#include "frcnn/sampling/loader.h"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>
#include <vector>

#include "frcnn/base/parallel.h"
#include "frcnn/base/random.h"
#include "frcnn/base/status.h"
#include "frcnn/data/image.h"
#include "frcnn/sampling/pack.h"
#include "frcnn/tensor/device.h"

namespace frcnn {
namespace {

// What padding and packing rely on without seeing the pixels.
absl::Status CheckImage(const roidb::Image& image, int classes,
                        bool needs_proposals) {
  FRCNN_REQUIRE(image.width() > 0 && image.height() > 0,
                "the roidb does not give its size");
  for (const roidb::Object& object : image.objects()) {
    FRCNN_REQUIRE(object.label() >= 1 && object.label() <= classes,
                  "an object has the label ", object.label(),
                  ", but there are ", classes, " classes");
  }
  FRCNN_REQUIRE(!needs_proposals || image.proposals().boxes_size() % 4 == 0,
                "each proposal must have four corners");
  return absl::OkStatus();
}

// The short side takes few values as it is, and the long one any.
ImageSize BucketOf(ImageSize size) {
  const bool wide = size.width > size.height;
  return {static_cast<int>(RoundUp(size.width, wide ? 64 : 32)),
          static_cast<int>(
              RoundUp(size.height, size.height > size.width ? 64 : 32))};
}

// Kernels skip unused rows, so these can be coarse.
int64_t BucketOf(int rows) {
  return std::bit_ceil<uint64_t>(std::max(rows, 128));
}

}  // namespace

Loader::Loader(const roidb::Roidb& roidb, Preprocessor preprocessor,
               const LoaderOptions& options)
    : roidb_(&roidb),
      preprocessor_(std::move(preprocessor)),
      options_(options) {}

absl::StatusOr<Loader> Loader::ForEvaluation(
    const roidb::Roidb& roidb, const PreprocessOptions& preprocess,
    const LoaderOptions& options) {
  FRCNN_ASSIGN_OR_RETURN(Preprocessor preprocessor,
                         Preprocessor::Create(preprocess));
  FRCNN_REQUIRE(options.batch_size > 0, "the batch size must be positive, not ",
                options.batch_size);
  for (const roidb::Image& image : roidb.images()) {
    FRCNN_RETURN_IF_ERROR(WithContext(
        CheckImage(image, roidb.categories_size(), options.proposals),
        image.path()));
  }
  FRCNN_REQUIRE(
      !options.proposals ||
          std::ranges::any_of(roidb.images(), &roidb::Image::has_proposals),
      "the data has no precomputed proposals");
  return Loader(roidb, std::move(preprocessor), options);
}

absl::StatusOr<Loader> Loader::ForTraining(const roidb::Roidb& roidb,
                                           const PreprocessOptions& preprocess,
                                           const LoaderOptions& options) {
  FRCNN_REQUIRE(!roidb.images().empty(), "there are no images to train on");
  FRCNN_ASSIGN_OR_RETURN(Loader loader,
                         ForEvaluation(roidb, preprocess, options));
  std::vector<bool> tall;
  for (const roidb::Image& image : roidb.images()) {
    tall.push_back(preprocess.group_by_aspect() &&
                   image.height() > image.width());
  }
  loader.flipped_entries_ = preprocess.flipped_entries();
  if (loader.flipped_entries_) {
    for (int i = 0; i < roidb.images_size(); ++i) tall.push_back(tall[i]);
  }
  loader.order_.emplace(tall, options.batch_size, options.seed);
  return loader;
}

int64_t Loader::steps_per_epoch() const {
  return CeilDiv(int64_t{roidb_->images_size()} * (flipped_entries_ ? 2 : 1),
                 options_.batch_size);
}

int Loader::BatchSize(int64_t step) const {
  if (order_) return options_.batch_size;
  return std::clamp<int64_t>(roidb_->images_size() - step * options_.batch_size,
                             0, options_.batch_size);
}

absl::StatusOr<Minibatch> Loader::Load(int64_t step) const {
  return Load(step, 0, BatchSize(step));
}

absl::StatusOr<Minibatch> Loader::Load(int64_t step, int first,
                                       int count) const {
  return InBackground(options_.device,
                      [&] { return Assemble(step, first, count); });
}

absl::StatusOr<Minibatch> Loader::Assemble(int64_t step, int first,
                                           int count) const {
  const int size = BatchSize(step);
  FRCNN_REQUIRE(step >= 0 && size > 0, "there is no step ", step);
  FRCNN_REQUIRE(first >= 0 && count > 0 && count <= size - first, "a batch of ",
                size, " has no ", count, " images from ", first, " on");

  // The whole batch is planned, since its largest image decides the padding.
  const RandomKey step_key =
      RandomKey(options_.seed).Fork(Purpose::kMinibatch).Fork(step);
  // No image has this position, so the batch's draws are its own.
  const RandomKey batch_key = step_key.Fork(size);
  std::vector<int64_t> indices;
  std::vector<ImageTransform> transforms;
  for (int i = 0; i < size; ++i) {
    const int64_t position = step * options_.batch_size + i;
    const int64_t entry = order_ ? order_->At(position) : position;
    indices.push_back(entry % roidb_->images_size());
    const roidb::Image& image = roidb_->images(indices.back());
    const ImageSize original{image.width(), image.height()};
    transforms.push_back(order_ ? preprocessor_.TrainTransform(
                                      original, step_key.Fork(i), batch_key)
                                : preprocessor_.TestTransform(original));
    if (flipped_entries_)
      transforms.back().flip = entry >= roidb_->images_size();
  }

  ImageSize padded = preprocessor_.PaddedSize(transforms);
  int64_t objects = 0;
  int64_t proposals = 0;
  if (order_ && options_.device) {
    padded = BucketOf(padded);
    for (const int64_t index : indices) {
      const roidb::Image& image = roidb_->images(index);
      objects = std::max(objects, BucketOf(image.objects_size()));
      proposals =
          std::max(proposals, BucketOf(image.proposals().boxes_size() / 4));
    }
  }

  std::vector<Pixels> pixels(count);
  std::vector<RgbView> views;
  for (int n = 0; n < count; ++n) {
    FRCNN_ASSIGN_OR_RETURN(pixels[n],
                           ReadImage(roidb_->images(indices[first + n])));
    views.push_back(ViewOf(pixels[n]));
  }
  FRCNN_ASSIGN_OR_RETURN(
      Minibatch batch,
      preprocessor_.Apply(views, std::span(transforms).subspan(first, count),
                          padded, options_.device));
  std::vector<uint64_t> keys;
  for (int n = 0; n < count; ++n) {
    batch.sources[n].index = indices[first + n];
    batch.sources[n].name = roidb_->images(indices[first + n]).path();
    keys.push_back(step_key.Fork(first + n).value());
  }
  if (order_) batch.random_keys = Tensor::Of<uint64_t>({count}, keys);
  batch.objects =
      PackObjects(*roidb_, batch.sources, /*keep_difficult=*/true, objects);
  if (options_.proposals)
    batch.proposals = PackProposals(*roidb_, batch.sources, proposals);
  return batch.To(options_.device);
}

}  // namespace frcnn
