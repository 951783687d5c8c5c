#include "frcnn/sampling/preprocessor.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "frcnn/base/parallel.h"
#include "frcnn/base/status.h"
#include "frcnn/tensor/device.h"

namespace frcnn {
namespace {

constexpr float kImageNetMean[] = {0.485f, 0.456f, 0.406f};
constexpr float kImageNetDeviation[] = {0.229f, 0.224f, 0.225f};

}  // namespace

RgbView ViewOf(const Pixels& pixels) {
  return {pixels.rgb.data(), pixels.width, pixels.height,
          int64_t{3} * pixels.width};
}

Preprocessor::Preprocessor(PreprocessOptions options)
    : options_(std::move(options)) {}

absl::StatusOr<Preprocessor> Preprocessor::Create(
    const PreprocessOptions& options) {
  PreprocessOptions full = options;
  if (full.train_short_sides().empty())
    full.add_train_short_sides(full.short_side());
  for (int c = 0; c < 3; ++c) {
    const int colour = full.bgr() ? 2 - c : c;
    if (options.mean().empty())
      full.add_mean(kImageNetMean[colour] * full.white());
    if (options.std().empty())
      full.add_std(kImageNetDeviation[colour] * full.white());
  }

  FRCNN_REQUIRE(full.white() > 0 && std::isfinite(full.white()),
                "white must be positive, not ", full.white());
  FRCNN_REQUIRE(full.short_side() > 0, "short_side must be positive, not ",
                full.short_side());
  for (const int side : full.train_short_sides()) {
    FRCNN_REQUIRE(side > 0, "train_short_sides must be positive, not ", side);
  }
  FRCNN_REQUIRE(full.max_long_side() > 0,
                "max_long_side must be positive, not ", full.max_long_side());
  FRCNN_REQUIRE(full.pad_multiple() > 0, "pad_multiple must be positive, not ",
                full.pad_multiple());
  FRCNN_REQUIRE(full.flip_probability() >= 0 && full.flip_probability() <= 1,
                "flip_probability must be from 0 to 1, not ",
                full.flip_probability());
  FRCNN_REQUIRE(full.mean_size() == 3 && full.std_size() == 3,
                "mean and std must each have 3 values, one for each channel");
  for (int c = 0; c < 3; ++c) {
    FRCNN_REQUIRE(std::isfinite(full.mean(c)), "mean must be finite, not ",
                  full.mean(c));
    FRCNN_REQUIRE(full.std(c) > 0, "std must be positive, not ", full.std(c));
  }
  return Preprocessor(std::move(full));
}

absl::StatusOr<Minibatch> Preprocessor::Prepare(
    const std::vector<RgbView>& images, Device* device) const {
  std::vector<ImageTransform> transforms;
  for (const RgbView& image : images) {
    FRCNN_REQUIRE(image.width > 0 && image.height > 0,
                  "the image has no pixels");
    transforms.push_back(TestTransform({image.width, image.height}));
  }
  return InBackground(device, [&] {
    return Apply(images, transforms, PaddedSize(transforms), device);
  });
}

ImageTransform Preprocessor::TestTransform(ImageSize size) const {
  return Scaled(size, options_.short_side());
}

ImageTransform Preprocessor::Scaled(ImageSize size, int short_side) const {
  if (options_.scaling() == PreprocessOptions::CLASSIC)
    return ClassicTransform(size, short_side, options_.max_long_side());
  return {size, ResizedSize(size, short_side, options_.max_long_side())};
}

ImageTransform Preprocessor::TrainTransform(ImageSize size, RandomKey image_key,
                                            RandomKey batch_key) const {
  const RandomKey scale_key =
      (options_.scale_per_batch() ? batch_key : image_key)
          .Fork(Purpose::kScale);
  const int short_side = options_.train_short_sides(
      scale_key.Below(options_.train_short_sides_size()));
  ImageTransform transform = Scaled(size, short_side);
  transform.flip =
      image_key.Fork(Purpose::kFlip).Uniform() < options_.flip_probability();
  return transform;
}

ImageSize Preprocessor::PaddedSize(
    std::span<const ImageTransform> transforms) const {
  ImageSize padded;
  for (const ImageTransform& transform : transforms) {
    padded.width = std::max<int>(
        padded.width,
        RoundUp(transform.resized.width, options_.pad_multiple()));
    padded.height = std::max<int>(
        padded.height,
        RoundUp(transform.resized.height, options_.pad_multiple()));
  }
  return padded;
}

absl::StatusOr<Minibatch> Preprocessor::Apply(
    std::span<const RgbView> images, std::span<const ImageTransform> transforms,
    ImageSize padded, Device* device) const {
  FRCNN_REQUIRE(images.size() == transforms.size(), "there are ", images.size(),
                " images but ", transforms.size(), " transforms");
  const int64_t count = std::ssize(images);
  Minibatch batch{
      .images = Tensor::Empty({count, padded.height, padded.width, 3},
                              DType::kFloat32, device),
      .image_scales = Tensor::Empty({count})};
  std::vector<int32_t> sizes;
  for (int64_t n = 0; n < count; ++n) {
    const ImageTransform& transform = transforms[n];
    ResizeOptions resize{.width = transform.resized.width,
                         .height = transform.resized.height,
                         .mirror = transform.flip,
                         .scale = transform.scale,
                         .bgr = options_.bgr()};
    for (int c = 0; c < 3; ++c) {
      resize.mean[c] = options_.mean(c) / options_.white();
      resize.deviation[c] = options_.std(c) / options_.white();
    }
    FRCNN_RETURN_IF_ERROR(ResizeInto(images[n], resize, batch.images[n]));
    sizes.insert(sizes.end(), {resize.height, resize.width});
    batch.image_scales.data<float>()[n] =
        transform.scale > 0
            ? transform.scale
            : static_cast<double>(resize.height + resize.width) /
                  (images[n].height + images[n].width);
    batch.sources.push_back({.transform = transform});
  }
  batch.image_sizes = Tensor::Of<int32_t>({count, 2}, sizes);
  return batch.To(device);
}

}  // namespace frcnn
