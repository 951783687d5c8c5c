#include "frcnn/sampling/loader.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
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
int64_t BucketOf(int64_t rows, int64_t least) {
  return std::bit_ceil<uint64_t>(std::max(rows, least));
}

// The window of `source` in `pixels`, which turning replaces.
RgbView WindowOf(const ImageSource& source, Pixels& pixels) {
  const ImageSize size = source.transform.original;
  const int64_t row = int64_t{3} * pixels.width;
  const uint8_t* corner =
      pixels.rgb.data() + source.top * row + int64_t{3} * source.left;
  if (source.turns == 0) return {corner, size.width, size.height, row};
  // In the window: the steps right and down of the turned picture.
  int64_t across = 3;
  int64_t down = row;
  for (int turn = 0; turn < source.turns; ++turn)
    down = std::exchange(across, -down);
  corner -= std::min<int64_t>(across, 0) * (size.width - 1) +
            std::min<int64_t>(down, 0) * (size.height - 1);
  Pixels turned{size.width, size.height};
  turned.rgb.resize(size_t{3} * size.width * size.height);
  uint8_t* to = turned.rgb.data();
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x, to += 3)
      std::memcpy(to, corner + y * down + x * across, 3);
  }
  pixels = std::move(turned);
  return ViewOf(pixels);
}

}  // namespace

Loader::Loader(const roidb::Roidb& roidb, Preprocessor preprocessor,
               LoaderOptions options)
    : roidb_(&roidb),
      preprocessor_(std::move(preprocessor)),
      options_(std::move(options)) {}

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
  FRCNN_ASSIGN_OR_RETURN(Loader loader,
                         ForEvaluation(roidb, preprocess, options));
  const Clips& clips = loader.clips_.emplace(roidb, preprocess.frames());
  FRCNN_REQUIRE(!clips.keys().empty(), "there are no images to train on");
  const std::optional<KeypointLayout>& keypoints = options.labels.keypoints;
  FRCNN_REQUIRE(
      !keypoints || std::ssize(keypoints->maps) == roidb.categories_size(),
      "the keypoints are laid out for other classes");
  std::vector<bool> tall;
  loader.flipped_entries_ = preprocess.flipped_entries();
  for (int64_t entry = 0; entry < loader.EntriesPerEpoch(); ++entry) {
    const roidb::Image& image =
        roidb.images(clips.keys()[entry % clips.keys().size()]);
    tall.push_back(preprocess.group_by_aspect() &&
                   image.height() > image.width());
  }
  loader.order_.emplace(tall, options.batch_size, options.seed);
  return loader;
}

int64_t Loader::EntriesPerEpoch() const {
  if (!clips_) return roidb_->images_size();
  return std::ssize(clips_->keys()) * (flipped_entries_ ? 2 : 1);
}

int64_t Loader::steps_per_epoch() const {
  return CeilDiv(EntriesPerEpoch(), options_.batch_size);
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

RandomKey Loader::KeyOf(int64_t step, int position) const {
  return RandomKey(options_.seed)
      .Fork(Purpose::kMinibatch)
      .Fork(step)
      .Fork(position);
}

std::vector<ImageSource> Loader::Plan(int64_t step) const {
  std::vector<ImageSource> sources(BatchSize(step));
  // No image has this position, so the batch's draws are its own.
  const RandomKey batch_key = KeyOf(step, sources.size());
  const LabelOptions& labels = options_.labels;
  for (int i = 0; i < std::ssize(sources); ++i) {
    ImageSource& source = sources[i];
    const int64_t position = step * options_.batch_size + i;
    const int64_t entry = order_ ? order_->At(position) : position;
    source.index =
        clips_ ? clips_->keys()[entry % clips_->keys().size()] : entry;
    const roidb::Image& image = roidb_->images(source.index);
    source.name = image.path();
    const ImageSize original{image.width(), image.height()};
    if (!clips_) {
      source.transform = preprocessor_.TestTransform(original);
      continue;
    }
    source.transform =
        preprocessor_.TrainTransform(original, KeyOf(step, i), batch_key);
    if (flipped_entries_)
      source.transform.flip = entry >= std::ssize(clips_->keys());
    if (labels.keypoints && !labels.keypoints->mirrors)
      source.transform.flip = false;
    preprocessor_.CropAndTurn(KeyOf(step, i), batch_key, source);
    if (labels.tubes) source.tube_frames = clips_->Around(source.index);
  }
  return sources;
}

void Loader::AddLabels(std::span<const ImageSource> whole,
                       Minibatch& batch) const {
  const LabelOptions& labels = options_.labels;
  int64_t objects = 0;
  int64_t changes = 0;
  int64_t proposals = 0;
  if (order_ && options_.device) {
    for (const ImageSource& source : whole) {
      objects =
          BucketOf(CountRows(*roidb_, source), std::max<int64_t>(objects, 128));
      if (labels.masks)
        changes = BucketOf(BoundMaskChanges(*roidb_, source),
                           std::max<int64_t>(changes, 1 << 15));
      proposals =
          BucketOf(roidb_->images(source.index).proposals().boxes_size() / 4,
                   std::max<int64_t>(proposals, 128));
    }
  }
  batch.objects =
      PackObjects(*roidb_, batch.sources, /*keep_difficult=*/true, objects);
  if (options_.proposals)
    batch.proposals = PackProposals(*roidb_, batch.sources, proposals);
  if (!order_) return;
  if (labels.masks)
    batch.masks = PackMasks(*roidb_, batch.sources, batch.objects, changes);
  if (labels.keypoints)
    batch.keypoints =
        PackKeypoints(*roidb_, batch.sources, batch.objects, *labels.keypoints);
}

absl::StatusOr<Minibatch> Loader::Assemble(int64_t step, int first,
                                           int count) const {
  const int size = BatchSize(step);
  FRCNN_REQUIRE(step >= 0 && size > 0, "there is no step ", step);
  FRCNN_REQUIRE(first >= 0 && count > 0 && count <= size - first, "a batch of ",
                size, " has no ", count, " images from ", first, " on");

  // The whole batch is planned, since its largest image decides the padding.
  const std::vector<ImageSource> whole = Plan(step);
  std::vector<ImageTransform> transforms;
  transforms.reserve(size);
  for (const ImageSource& source : whole)
    transforms.push_back(source.transform);
  ImageSize padded = preprocessor_.PaddedSize(transforms);
  if (order_ && options_.device) padded = BucketOf(padded);

  std::deque<Pixels> pixels;
  std::vector<RgbView> views;
  std::vector<Tint> tints;
  std::vector<uint64_t> keys;
  for (int i = first; i < first + count; ++i) {
    const ImageSource& source = whole[i];
    for (const int64_t frame :
         clips_ ? clips_->Around(source.index) : std::vector{source.index}) {
      FRCNN_ASSIGN_OR_RETURN(pixels.emplace_back(),
                             ReadImage(roidb_->images(frame)));
      views.push_back(WindowOf(source, pixels.back()));
    }
    keys.push_back(KeyOf(step, i).value());
    if (order_) tints.push_back(preprocessor_.TrainTint(KeyOf(step, i)));
  }
  FRCNN_ASSIGN_OR_RETURN(
      Minibatch batch,
      preprocessor_.Apply(views, std::span(transforms).subspan(first, count),
                          padded, options_.device, tints));
  batch.sources.assign(whole.begin() + first, whole.begin() + first + count);
  if (order_) batch.random_keys = Tensor::Of<uint64_t>({count}, keys);
  AddLabels(whole, batch);
  return batch.To(options_.device);
}

}  // namespace frcnn
