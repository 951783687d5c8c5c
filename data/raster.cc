#include "frcnn/data/raster.h"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <utility>

namespace frcnn {
namespace {

// pycocotools draws a polygon's outline on a grid this much finer than pixels,
// and a column changes colour where the outline passes its middle: between the
// grid's lines kMiddle and kMiddle + 1 of that column.
constexpr int kFine = 5;
constexpr int kMiddle = 2;

// pycocotools' rounding, which goes towards zero below it.
// NOLINTNEXTLINE(bugprone-incorrect-roundings)
int64_t Snap(double value) { return static_cast<int64_t>(value + 0.5); }

struct Point {
  int64_t x = 0;
  int64_t y = 0;
};

Point Vertex(const roidb::Polygon& ring, int index) {
  constexpr double kLimit = 1e9;
  const auto fine = [&](int i) {
    return Snap(kFine * std::clamp(ring.points(i), -kLimit, kLimit));
  };
  return {fine(2 * index), fine(2 * index + 1)};
}

// Where on the grid the edge from `a` to `b` passes from `x` to `x` + 1. The
// edge is drawn with one point for each step along its longer axis.
int64_t Crossing(Point a, Point b, int64_t x) {
  if (std::abs(b.x - a.x) >= std::abs(b.y - a.y)) {
    if (a.x > b.x) std::swap(a, b);
    const double slope = static_cast<double>(b.y - a.y) / (b.x - a.x);
    return std::min(Snap(a.y + slope * (x - a.x)),
                    Snap(a.y + slope * (x + 1 - a.x)));
  }
  if (a.y > b.y) std::swap(a, b);
  const double slope = static_cast<double>(b.x - a.x) / (b.y - a.y);
  const auto has_passed = [&](int64_t step) {
    return (Snap(a.x + slope * step) > x) == (slope > 0);
  };
  auto step = static_cast<int64_t>((x + 0.5 - a.x) / slope);
  while (has_passed(step)) --step;
  while (!has_passed(step + 1)) ++step;
  return a.y + step;
}

void AddRing(const roidb::Polygon& ring, int64_t height, int64_t width,
             std::vector<Raster::Run>& runs) {
  std::vector<int64_t> changes;
  const int count = ring.points_size() / 2;
  for (int i = 0; i < count; ++i) {
    const Point a = Vertex(ring, i);
    const Point b = Vertex(ring, (i + 1) % count);
    const auto [left, right] = std::minmax(a.x, b.x);
    for (int64_t column = std::max<int64_t>(left + kMiddle, 0) / kFine;
         column < width && column * kFine + kMiddle < right; ++column) {
      const int64_t y = Crossing(a, b, column * kFine + kMiddle);
      changes.push_back(column * height +
                        std::clamp<int64_t>((y + kMiddle) / kFine, 0, height));
    }
  }
  std::ranges::sort(changes);
  for (size_t i = 0; i + 1 < changes.size(); i += 2)
    runs.push_back({changes[i], changes[i + 1]});
}

}  // namespace

Raster::Raster(const roidb::Mask& mask, int height, int width) {
  std::vector<Run> pieces;
  const auto& counts = mask.runs().counts();
  pieces.reserve(counts.size() / 2);
  for (int64_t i = 0, end = 0; i + 1 < counts.size(); i += 2) {
    const int64_t begin = end + counts[i];
    end = begin + counts[i + 1];
    pieces.push_back({begin, end});
  }
  for (const roidb::Polygon& ring : mask.polygons())
    AddRing(ring, height, width, pieces);
  if (!std::ranges::is_sorted(pieces)) std::ranges::sort(pieces);

  runs_.reserve(pieces.size());
  for (const Run& piece : pieces) {
    if (piece.begin == piece.end) continue;
    if (runs_.empty() || piece.begin > runs_.back().end) runs_.push_back(piece);
    runs_.back().end = std::max(runs_.back().end, piece.end);
  }
  if (runs_.empty()) return;

  int64_t top = height, bottom = 0;
  for (const Run& run : runs_) {
    area_ += run.end - run.begin;
    const int64_t first = run.begin % height;
    const int64_t after = first + run.end - run.begin;
    top = after > height ? 0 : std::min(top, first);
    bottom = std::max(bottom, std::min<int64_t>(after, height));
  }
  const int64_t left = runs_.front().begin / height;
  const int64_t right = (runs_.back().end - 1) / height + 1;
  extent_ = {static_cast<float>(left), static_cast<float>(top),
             static_cast<float>(right), static_cast<float>(bottom)};
}

int64_t Raster::Shared(const Raster& other) const {
  int64_t shared = 0;
  for (auto a = runs_.begin(), b = other.runs_.begin();
       a != runs_.end() && b != other.runs_.end();) {
    shared += std::max<int64_t>(
        std::min(a->end, b->end) - std::max(a->begin, b->begin), 0);
    ++(a->end < b->end ? a : b);
  }
  return shared;
}

}  // namespace frcnn
