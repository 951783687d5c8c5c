#include "frcnn/sampling/keypoint_layout.h"

#include <map>
#include <optional>
#include <utility>

#include "frcnn/data/keypoints.h"

namespace frcnn {

KeypointLayout KeypointLayout::Of(
    std::span<const std::vector<std::string>> names_by_class) {
  KeypointLayout layout;
  // A name that comes twice in one class is two keypoints.
  std::map<std::pair<std::string, int>, int> numbers;
  for (const std::vector<std::string>& names : names_by_class) {
    std::map<std::string, int> uses;
    std::vector<int>& maps = layout.maps.emplace_back();
    for (const std::string& name : names) {
      const auto [entry, added] =
          numbers.try_emplace({name, uses[name]++}, layout.names.size());
      if (added) layout.names.push_back(name);
      maps.push_back(entry->second);
    }
    std::vector<int>& mirrored = layout.mirrored_maps.emplace_back();
    if (const std::optional<std::vector<int>> twins = FlipPermutation(names)) {
      for (const int twin : *twins) mirrored.push_back(maps[twin]);
    } else if (!names.empty()) {
      layout.mirrors = false;
    }
  }
  return layout;
}

}  // namespace frcnn
