#include "frcnn/data/video/sequences.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

namespace frcnn {

std::vector<Sequence> Sequences(const roidb::Roidb& roidb) {
  std::map<std::string_view, std::vector<int>> by_name;
  for (int i = 0; i < roidb.images_size(); ++i) {
    if (roidb.images(i).has_sequence())
      by_name[roidb.images(i).sequence()].push_back(i);
  }
  std::vector<Sequence> sequences;
  for (auto& [name, images] : by_name) {
    std::ranges::stable_sort(images, {},
                             [&](int i) { return roidb.images(i).frame(); });
    sequences.push_back({std::string(name), std::move(images)});
  }
  return sequences;
}

bool HasTracks(const roidb::Roidb& roidb) {
  return std::ranges::any_of(roidb.images(), [](const roidb::Image& image) {
    return image.has_sequence() &&
           std::ranges::any_of(image.objects(), &roidb::Object::has_track);
  });
}

}  // namespace frcnn
