#ifndef FRCNN_TRAINER_REPORT_CURVE_H_
#define FRCNN_TRAINER_REPORT_CURVE_H_

#include <cstdint>
#include <vector>

namespace frcnn {

// A figure over any number of steps, in bounded memory. Each point sums up a
// span of steps, and the spans double whenever there are too many.
class Curve {
 public:
  static constexpr int kMostPoints = 240;

  struct Point {
    // Both are means.
    double step = 0;
    double value = 0;
    double least = 0;
    double most = 0;
    int64_t count = 1;
  };

  // Steps count from 1, and do not fall.
  void Add(int64_t step, double value);

  const std::vector<Point>& points() const { return points_; }

 private:
  void Append(const Point& point);

  int64_t span_ = 1;
  std::vector<Point> points_;
};

}  // namespace frcnn

#endif  // FRCNN_TRAINER_REPORT_CURVE_H_
