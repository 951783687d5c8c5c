#include "frcnn/trainer/report/curve.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace frcnn {

void Curve::Append(const Point& point) {
  const auto span_of = [&](const Point& p) {
    return static_cast<int64_t>(p.step - 1) / span_;
  };
  if (points_.empty() || span_of(points_.back()) != span_of(point))
    return points_.push_back(point);
  Point& last = points_.back();
  last.count += point.count;
  const double weight = 1.0 * point.count / last.count;
  last.step = std::lerp(last.step, point.step, weight);
  last.value = std::lerp(last.value, point.value, weight);
  last.least = std::min(last.least, point.least);
  last.most = std::max(last.most, point.most);
}

void Curve::Add(int64_t step, double value) {
  Append({static_cast<double>(step), value, value, value});
  while (points_.size() > kMostPoints) {
    span_ *= 2;
    for (const Point& point : std::exchange(points_, {})) Append(point);
  }
}

}  // namespace frcnn
