#include "frcnn/sampling/clips.h"

#include <algorithm>
#include <numeric>

#include "frcnn/data/video/sequences.h"

namespace frcnn {

Clips::Clips(const roidb::Roidb& roidb, int frames)
    : frames_(frames), previous_(roidb.images_size()) {
  std::iota(previous_.begin(), previous_.end(), 0);
  next_ = previous_;
  std::vector<bool> dropped(roidb.images_size());
  for (const auto& [name, images] : Sequences(roidb)) {
    for (size_t i = 1; i < images.size(); ++i) {
      const roidb::Image& a = roidb.images(images[i - 1]);
      const roidb::Image& b = roidb.images(images[i]);
      if (b.frame() - 1 == a.frame() && a.width() == b.width() &&
          a.height() == b.height()) {
        next_[images[i - 1]] = images[i];
        previous_[images[i]] = images[i - 1];
      }
    }
    const auto is_whole = [&](int key) {
      const std::vector<int64_t> clip = Around(key);
      return !roidb.images(key).unlabelled() &&
             std::ranges::adjacent_find(clip) == clip.end();
    };
    if (std::ranges::none_of(images, is_whole)) continue;
    for (const int image : images) dropped[image] = !is_whole(image);
  }
  for (int i = 0; i < roidb.images_size(); ++i) {
    if (!dropped[i] && !roidb.images(i).unlabelled()) keys_.push_back(i);
  }
}

std::vector<int64_t> Clips::Around(int64_t key) const {
  std::vector<int64_t> clip(frames_, key);
  for (int t = frames_ / 2; t > 0; --t) clip[t - 1] = previous_[clip[t]];
  for (int t = frames_ / 2; t + 1 < frames_; ++t) clip[t + 1] = next_[clip[t]];
  return clip;
}

}  // namespace frcnn
