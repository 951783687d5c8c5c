#include "frcnn/data/hold_out.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "frcnn/base/random.h"
#include "frcnn/base/status.h"

namespace frcnn {
namespace {

using Hashes = absl::flat_hash_set<uint64_t>;

constexpr std::string_view kTooFew =
    "holding out images for validation needs at least 2 different ones with "
    "objects; "
    "name validation data with --val";

// A fifth of the images with objects, and a fifth of the others.
absl::StatusOr<roidb::Roidb> HoldOutStills(RandomKey key, roidb::Roidb& roidb) {
  Hashes held;
  for (const bool labelled : {true, false}) {
    std::vector<uint64_t> hashes;
    for (const roidb::Image& image : roidb.images()) {
      if (image.objects().empty() != labelled)
        hashes.push_back(image.content_hash());
    }
    std::ranges::sort(hashes, {},
                      [&](uint64_t hash) { return key.Bits(hash); });
    size_t count = std::max<size_t>((hashes.size() + 2) / 5, labelled ? 1 : 0);
    if (labelled) {
      FRCNN_REQUIRE(!hashes.empty() && hashes.front() != hashes.back(),
                    kTooFew);
      while (hashes[count - 1] == hashes.back()) --count;
    }
    for (size_t i = 0; i < count; ++i) held.insert(hashes[i]);
  }
  return ExtractImages(
      [&](const roidb::Image& image) {
        return held.contains(image.content_hash());
      },
      roidb);
}

// From the frame that starts the last fifth of those with objects.
absl::StatusOr<roidb::Roidb> HoldOutEnd(roidb::Roidb& roidb) {
  std::vector<int> frames;
  for (const roidb::Image& image : roidb.images()) {
    if (!image.objects().empty()) frames.push_back(image.frame());
  }
  std::ranges::sort(frames);
  frames.erase(std::ranges::unique(frames).begin(), frames.end());
  FRCNN_REQUIRE(frames.size() >= 2, kTooFew);
  const int first =
      frames[frames.size() - std::max<size_t>((frames.size() + 2) / 5, 1)];
  return ExtractImages(
      [&](const roidb::Image& image) { return image.frame() >= first; }, roidb);
}

absl::StatusOr<roidb::Roidb> HoldOutVideos(RandomKey key, roidb::Roidb& roidb) {
  absl::flat_hash_map<std::string, uint64_t> contents;
  for (const roidb::Image& image : roidb.images())
    contents[image.sequence()] += image.content_hash();
  // The same for copies of a video, as MOT17 has. A still is a video of its
  // own.
  const auto lot = [&](const roidb::Image& image) {
    return key.Bits(image.has_sequence() ? contents.at(image.sequence())
                                         : image.content_hash());
  };
  std::map<uint64_t, int64_t> sizes;
  int64_t total = 0;
  for (const roidb::Image& image : roidb.images()) {
    if (image.objects().empty()) continue;
    ++sizes[lot(image)];
    ++total;
  }
  if (sizes.size() < 2) return HoldOutEnd(roidb);
  Hashes held;
  int64_t count = 0;
  for (const auto& [video, size] : sizes) {
    if (std::abs(5 * (count + size) - total) >= std::abs(5 * count - total))
      continue;
    held.insert(video);
    count += size;
  }
  if (held.empty())
    held.insert(std::ranges::min_element(sizes, {}, [](const auto& video) {
                  return video.second;
                })->first);
  return ExtractImages(
      [&](const roidb::Image& image) { return held.contains(lot(image)); },
      roidb);
}

}  // namespace

roidb::Roidb ExtractImages(absl::FunctionRef<bool(const roidb::Image&)> test,
                           roidb::Roidb& roidb) {
  roidb::Roidb extracted;
  *extracted.mutable_categories() = roidb.categories();
  google::protobuf::RepeatedPtrField<roidb::Image> kept;
  for (roidb::Image& image : *roidb.mutable_images()) {
    roidb::Image& target = test(image) ? *extracted.add_images() : *kept.Add();
    target = std::move(image);
  }
  roidb.mutable_images()->Swap(&kept);
  return extracted;
}

absl::StatusOr<roidb::Roidb> HoldOutFifth(uint64_t seed, roidb::Roidb& roidb) {
  const RandomKey key = RandomKey(seed).Fork(Purpose::kValidationSplit);
  return std::ranges::any_of(roidb.images(), &roidb::Image::has_sequence)
             ? HoldOutVideos(key, roidb)
             : HoldOutStills(key, roidb);
}

}  // namespace frcnn
