#include "frcnn/data/keypoints.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "frcnn/data/records.h"

namespace frcnn {
namespace {

using Sides = std::pair<std::string_view, std::string_view>;

// These mean a side wherever they stand in a name.
constexpr Sides kSideWords[] = {
    {"left", "right"},    {"links", "rechts"},    {"gauche", "droite"},
    {"gauche", "droit"},  {"izquierd", "derech"}, {"esquerd", "direit"},
    {"sinistr", "destr"}, {"左", "右"},
};

// These do so only as a word, or at either end of a name.
constexpr Sides kSideLetters[] = {{"l", "r"}, {"lt", "rt"}};

bool IsWordAt(std::string_view name, size_t begin, size_t end) {
  const auto parts = [&](size_t at) {
    const char before = name[at - 1], after = name[at];
    return !absl::ascii_isalpha(before) || !absl::ascii_isalpha(after) ||
           absl::ascii_isupper(after);
  };
  return begin == 0 || end == name.size() || (parts(begin) && parts(end));
}

// The names, in lower case, that the right twin of `name` could have.
std::vector<std::string> RightTwins(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  std::vector<std::string> twins;
  const auto add = [&](const Sides& sides, bool anywhere) {
    const auto& [left, right] = sides;
    for (size_t at = 0; (at = lower.find(left, at)) != std::string::npos;
         ++at) {
      if (anywhere || IsWordAt(name, at, at + left.size()))
        twins.push_back(std::string(lower).replace(at, left.size(), right));
    }
  };
  for (const Sides& sides : kSideWords) add(sides, /*anywhere=*/true);
  for (const Sides& sides : kSideLetters) add(sides, /*anywhere=*/false);
  return twins;
}

// Whether "left" or "right" is a word of `name`, unlike in "bright_spot".
bool NamesASide(std::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  return std::ranges::any_of(
      std::array{"left", "right"}, [&](const char* side) {
        const size_t at = lower.find(side);
        return at == 0 || (at != std::string::npos &&
                           (!absl::ascii_isalpha(name[at - 1]) ||
                            absl::ascii_isupper(name[at])));
      });
}

}  // namespace

std::optional<std::vector<int>> FlipPermutation(
    std::span<const std::string> names) {
  absl::flat_hash_map<std::string, int> index;
  std::vector<int> mirrored(names.size());
  for (int k = 0; k < std::ssize(names); ++k) {
    index.emplace(absl::AsciiStrToLower(names[k]), k);
    mirrored[k] = k;
  }
  bool any_pair = false;
  for (int k = 0; k < std::ssize(names); ++k) {
    for (const std::string& name : RightTwins(names[k])) {
      const auto twin = index.find(name);
      if (twin == index.end() || mirrored[k] != k ||
          mirrored[twin->second] != twin->second)
        continue;
      std::swap(mirrored[k], mirrored[twin->second]);
      any_pair = true;
    }
  }
  for (int k = 0; k < std::ssize(names); ++k) {
    if (mirrored[k] == k && NamesASide(names[k])) return std::nullopt;
  }
  return any_pair ? std::optional(mirrored) : std::nullopt;
}

int CountLabelledKeypoints(const roidb::Object& object) {
  if (object.has_num_keypoints()) return object.num_keypoints();
  int count = 0;
  for (int i = 2; i < object.keypoints_size(); i += 3)
    count += object.keypoints(i) > 0;
  return count;
}

roidb::Box KeypointExtent(const roidb::Object& object, bool labelled_only) {
  BoxAround extent;
  const auto& points = object.keypoints();
  for (int i = 0; i + 2 < points.size(); i += 3) {
    if (!labelled_only || points[i + 2] > 0)
      extent.Include(points[i], points[i + 1]);
  }
  return extent.box();
}

}  // namespace frcnn
