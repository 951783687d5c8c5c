#include "frcnn/geometry/matching/touching.h"

#include <algorithm>
#include <cstddef>
#include <vector>

namespace frcnn {
namespace {

// Sorting does not pay if a set has no more boxes than this.
constexpr size_t kFew = 16;

bool Touch(const Box& a, const Box& b) {
  return std::max(a.y1, b.y1) <= std::min(a.y2, b.y2) &&
         std::max(a.x1, b.x1) <= std::min(a.x2, b.x2);
}

struct Entry {
  Box box;
  int index = 0;
};

std::vector<Entry> FromTheLeft(std::span<const Box> boxes) {
  std::vector<Entry> entries;
  entries.reserve(boxes.size());
  for (int i = 0; i < std::ssize(boxes); ++i) entries.push_back({boxes[i], i});
  std::ranges::sort(entries, {}, [](const Entry& one) { return one.box.x1; });
  return entries;
}

// `others` start no further left than `box`.
template <typename Visitor>
void Scan(const Box& box, std::span<const Entry> others, Visitor visit) {
  for (const Entry& other : others) {
    if (other.box.x1 > box.x2) break;
    if (Touch(box, other.box)) visit(other.index);
  }
}

}  // namespace

void ForEachTouchingPair(std::span<const Box> a, std::span<const Box> b,
                         absl::FunctionRef<void(int, int)> visit) {
  if (std::min(a.size(), b.size()) <= kFew) {
    for (int i = 0; i < std::ssize(a); ++i) {
      for (int j = 0; j < std::ssize(b); ++j) {
        if (Touch(a[i], b[j])) visit(i, j);
      }
    }
    return;
  }
  // A pair is found from the box that starts further left.
  const std::vector<Entry> sorted_a = FromTheLeft(a);
  const std::vector<Entry> sorted_b = FromTheLeft(b);
  for (std::span rest_a(sorted_a), rest_b(sorted_b);
       !rest_a.empty() && !rest_b.empty();) {
    if (rest_a[0].box.x1 <= rest_b[0].box.x1) {
      Scan(rest_a[0].box, rest_b, [&](int j) { visit(rest_a[0].index, j); });
      rest_a = rest_a.subspan(1);
    } else {
      Scan(rest_b[0].box, rest_a, [&](int i) { visit(i, rest_b[0].index); });
      rest_b = rest_b.subspan(1);
    }
  }
}

}  // namespace frcnn
