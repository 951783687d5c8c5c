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

constexpr int kMaxShortSide = 8192;
constexpr int64_t kMaxResizedPixels = 250'000'000;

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
    FRCNN_REQUIRE(std::max(side, full.short_side()) <= kMaxShortSide,
                  "short_side and train_short_sides must be at most ",
                  kMaxShortSide);
  }
  FRCNN_REQUIRE(full.max_long_side() > 0,
                "max_long_side must be positive, not ", full.max_long_side());
  FRCNN_REQUIRE(full.pad_multiple() > 0, "pad_multiple must be positive, not ",
                full.pad_multiple());
  FRCNN_REQUIRE(full.pad_multiple() <= 1024,
                "pad_multiple must be at most 1024");
  FRCNN_REQUIRE(full.frames() >= 1 && full.frames() <= 32,
                "frames must be from 1 to 32, not ", full.frames());
  FRCNN_REQUIRE(full.min_crop() > 0 && full.min_crop() <= 1,
                "min_crop must be above 0 and at most 1");
  FRCNN_REQUIRE((full.min_crop() == 1 && !full.quarter_turns()) ||
                    full.scaling() != PreprocessOptions::CLASSIC,
                "min_crop and quarter_turns need scaling: TORCHVISION");
  FRCNN_REQUIRE(full.color_jitter() >= 0 && full.color_jitter() < 1,
                "color_jitter must be at least 0 and below 1");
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

RandomKey Preprocessor::SizeKey(RandomKey image_key,
                                RandomKey batch_key) const {
  return (options_.scale_per_batch() ? batch_key : image_key)
      .Fork(Purpose::kScale);
}

ImageTransform Preprocessor::TrainTransform(ImageSize size, RandomKey image_key,
                                            RandomKey batch_key) const {
  const int short_side = options_.train_short_sides(
      SizeKey(image_key, batch_key).Below(options_.train_short_sides_size()));
  ImageTransform transform = Scaled(size, short_side);
  transform.flip =
      image_key.Fork(Purpose::kFlip).Uniform() < options_.flip_probability();
  return transform;
}

// In these two, draw 0 of each key is TrainTransform's.

void Preprocessor::CropAndTurn(RandomKey image_key, RandomKey batch_key,
                               ImageSource& source) const {
  // Shortens one side, and returns where it then starts.
  const auto narrow = [&](int ImageSize::* side, uint64_t draw) {
    const float share = std::lerp(options_.min_crop(), 1.f,
                                  SizeKey(image_key, batch_key).Uniform(draw));
    const int whole = source.transform.original.*side;
    for (ImageSize* size :
         {&source.transform.original, &source.transform.resized})
      size->*side =
          std::max<int>(1, std::lround(double{share} * (size->*side)));
    return image_key.Fork(Purpose::kScale)
        .Below(whole - source.transform.original.*side + 1, draw + 2);
  };
  source.cropped = options_.min_crop() < 1;
  if (source.cropped) {
    source.left = narrow(&ImageSize::width, 1);
    source.top = narrow(&ImageSize::height, 2);
  }
  if (!options_.quarter_turns()) return;
  // A batch lies all one way, and so needs no more padding.
  source.turns = batch_key.Fork(Purpose::kScale).Below(2, 5) +
                 2 * image_key.Fork(Purpose::kScale).Below(2, 6);
  if (source.turns % 2 == 0) return;
  for (ImageSize* size :
       {&source.transform.original, &source.transform.resized})
    std::swap(size->width, size->height);
}

Tint Preprocessor::TrainTint(RandomKey image_key) const {
  const auto factor = [&](uint64_t draw, float share) {
    return 1 + share * options_.color_jitter() *
                   (2 * image_key.Fork(Purpose::kFlip).Uniform(draw) - 1);
  };
  const float contrast = factor(1, 1);
  Tint tint;
  for (int c = 0; c < 3; ++c) {
    const float brightness = factor(2, 1) * factor(3 + c, 0.25f);
    tint.gain[c] = brightness * contrast;
    tint.offset[c] = brightness * (1 - contrast) / 2;
  }
  return tint;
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
    ImageSize padded, Device* device, std::span<const Tint> tints) const {
  const int64_t count = std::ssize(transforms);
  const int64_t frames =
      std::max<int64_t>(count > 0 ? images.size() / count : 0, 1);
  FRCNN_REQUIRE(std::ssize(images) == count * frames &&
                    (tints.empty() || std::ssize(tints) == count),
                "there are ", images.size(), " images but ", transforms.size(),
                " transforms");
  FRCNN_REQUIRE(int64_t{padded.width} * padded.height <= kMaxResizedPixels,
                "an image would be resized to ", padded.width, "x",
                padded.height, "; lower max_long_side");
  Shape shape = {count, padded.height, padded.width, 3};
  if (frames > 1) shape.insert(shape.begin() + 1, frames);
  Minibatch batch{.images = Tensor::Empty(shape, DType::kFloat32, device),
                  .image_scales = Tensor::Empty({count})};
  std::vector<int32_t> sizes;
  for (int64_t n = 0; n < count; ++n) {
    const ImageTransform& transform = transforms[n];
    ResizeOptions resize{.width = transform.resized.width,
                         .height = transform.resized.height,
                         .mirror = transform.flip,
                         .scale = transform.scale,
                         .bgr = options_.bgr()};
    // The tint joins the normalisation, and so costs nothing.
    const Tint tint = tints.empty() ? Tint() : tints[n];
    for (int c = 0; c < 3; ++c) {
      resize.mean[c] =
          (options_.mean(c) / options_.white() - tint.offset[c]) / tint.gain[c];
      resize.deviation[c] = options_.std(c) / options_.white() / tint.gain[c];
    }
    for (int64_t t = 0; t < frames; ++t) {
      FRCNN_RETURN_IF_ERROR(
          ResizeInto(images[n * frames + t], resize,
                     frames > 1 ? batch.images[n][t] : batch.images[n]));
    }
    sizes.insert(sizes.end(), {resize.height, resize.width});
    const RgbView& image = images[n * frames];
    batch.image_scales.data<float>()[n] =
        transform.scale > 0
            ? transform.scale
            : static_cast<double>(resize.height + resize.width) /
                  (image.height + image.width);
    batch.sources.push_back({.transform = transform});
  }
  batch.image_sizes = Tensor::Of<int32_t>({count, 2}, sizes);
  return batch.To(device);
}

}  // namespace frcnn
