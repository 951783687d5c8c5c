#ifndef FRCNN_OPS_KERNELS_HEATMAPS_H_
#define FRCNN_OPS_KERNELS_HEATMAPS_H_

#include <cmath>
#include <cstdint>

#include "frcnn/base/host_device.h"
#include "frcnn/geometry/box.h"
#include "frcnn/ops/internal/foreground_view.h"
#include "frcnn/ops/kernels/rank.h"
#include "frcnn/ops/kernels/resize.h"
#include "frcnn/ops/kernels/team.h"

namespace frcnn {

inline constexpr int kMaxHeatmapSize = 256;

// An item is a heatmap. If `backward`, both arrays are gradients.
struct ToHeatmapsKernel {
  static constexpr int kTeamSize = 256;
  static constexpr int64_t kGrain = 16;
  struct Shared {
    ResizeTap taps[kMaxHeatmapSize];
  };

  float* maps;
  float* heatmaps;
  int side;
  int scale;
  int keypoints;
  bool backward;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t item, const Team& team,
                                    Shared& shared) const {
    const int size = side * scale;
    float* small =
        maps + item / keypoints * side * side * keypoints + item % keypoints;
    float* large = heatmaps + item * size * size;
    team.ForEach(size, [&](int i) {
      shared.taps[i] = FindResizeTap(i, side, size, 0, /*mirror=*/false);
    });
    if (!backward) {
      return team.ForEach(int64_t{size} * size, [&](int i) {
        const ResizeTap down = shared.taps[i / size];
        const ResizeTap across = shared.taps[i % size];
        const auto row = [&](int y) {
          const int first = (y * side + across.first) * keypoints;
          const int second = (y * side + across.second) * keypoints;
          return across.Blend(small[first], small[second]);
        };
        large[i] = down.Blend(row(down.first), row(down.second));
      });
    }
    // The sum of `term(i)` over the outputs along an axis, as they read `cell`.
    const auto gather = [&](int cell, auto term) {
      float sum = 0;
      const int end = scale * (cell + 1) + scale / 2;
      for (int i = cell > 0 ? scale * cell - scale / 2 : 0; i < end && i < size;
           ++i) {
        const ResizeTap tap = shared.taps[i];
        sum += term(i) * (tap.first == cell ? 1 - tap.fraction : tap.fraction);
      }
      return sum;
    };
    team.ForEach(int64_t{side} * side, [&](int i) {
      const int column = i % side;
      small[int64_t{i} * keypoints] = gather(i / side, [&](int y) {
        return gather(column, [&](int x) { return large[y * size + x]; });
      });
    });
  }
};

// An item is a keypoint of a region's frame.
struct HeatmapTargetsKernel {
  ForegroundView regions;
  const float* points;
  int64_t keypoints;
  int size;
  int32_t* cells;

  FRCNN_HOST_DEVICE void operator()(int64_t item) const {
    cells[item] = -1;
    const ForegroundView::Region region = regions.At(item / keypoints);
    if (region.object < 0) return;
    const float* point =
        points + 3 * (region.object * keypoints + item % keypoints);
    const int x = Cell(point[0], region.box.x1, region.box.x2);
    const int y = Cell(point[1], region.box.y1, region.box.y2);
    if (point[2] > 0 && x >= 0 && y >= 0) cells[item] = y * size + x;
  }

  FRCNN_HOST_DEVICE int Cell(float place, float low, float high) const {
    if (place == high) return size - 1;
    const float cell = (place - low) * (size / (high - low));
    return cell >= 0 && cell < size ? static_cast<int>(cell) : -1;
  }
};

// One side of a heatmap, resized to its box as by PyTorch's bicubic mode.
class BicubicAxis {
 public:
  FRCNN_HOST_DEVICE BicubicAxis(float low, float high, int cells)
      : low_(low),
        length_(Lesser(Greater(1, high - low), kMaxPixels)),
        pixels_(static_cast<int>(std::ceil(length_))),
        cells_(cells),
        step_(static_cast<float>(cells) / pixels_) {}

  FRCNN_HOST_DEVICE int pixels() const { return pixels_; }
  FRCNN_HOST_DEVICE float Center(int pixel) const {
    return (pixel + 0.5f) * (length_ / pixels_) + low_;
  }
  FRCNN_HOST_DEVICE int PixelAt(int cell) const {
    return static_cast<int>(Lesser((cell + 0.5f) / step_, pixels_ - 1));
  }

  // A pixel lies in gap g, of cells + 1, if it is between cells g - 1 and g.
  FRCNN_HOST_DEVICE int Gap(int pixel) const {
    return static_cast<int>(std::floor(Place(pixel))) + 1;
  }
  // The first pixel in `gap` or after it.
  FRCNN_HOST_DEVICE int FirstPixel(int gap) const {
    int pixel = gap == 0 ? 0 : PixelAt(gap - 1);
    while (pixel > 0 && Gap(pixel - 1) >= gap) --pixel;
    while (pixel < pixels_ && Gap(pixel) < gap) ++pixel;
    return pixel;
  }

  // The four cells that a gap's pixels read, and a pixel's weights on them.
  FRCNN_HOST_DEVICE int Cell(int gap, int tap) const {
    const int cell = gap - 2 + tap;
    return cell < 0 ? 0 : cell < cells_ ? cell : cells_ - 1;
  }
  struct Weights {
    FRCNN_HOST_DEVICE float Blend(const float* taps) const {
      return of[0] * taps[0] + of[1] * taps[1] + of[2] * taps[2] +
             of[3] * taps[3];
    }

    float of[4];
  };
  FRCNN_HOST_DEVICE Weights WeightsOf(int pixel) const {
    const auto near = [](float x) {
      return ((kA + 2) * x - (kA + 3)) * x * x + 1;
    };
    const auto far = [](float x) {
      return ((kA * x - 5 * kA) * x + 8 * kA) * x - 4 * kA;
    };
    const float t = Place(pixel) - std::floor(Place(pixel));
    return {{far(t + 1), near(t), near(1 - t), far(2 - t)}};
  }
  // Across a gap, the blend is a Bezier curve. It lies between its four control
  // points, which these weights give.
  FRCNN_HOST_DEVICE static Weights ControlPoint(int i) {
    const float left = i < 2 ? 1 : 0;
    const float slope = i == 1 || i == 2 ? -kA / 3 : 0;
    return {{-slope * left, left + slope * (1 - left), 1 - left + slope * left,
             -slope * (1 - left)}};
  }

 private:
  static constexpr float kA = -0.75f;
  // Keeps a pixel's index in 32 bits.
  static constexpr float kMaxPixels = 32768;

  FRCNN_HOST_DEVICE float Place(int pixel) const {
    return step_ * (pixel + 0.5f) - 0.5f;
  }

  float low_;
  float length_;
  int pixels_;
  int cells_;
  float step_;
};

// An item is a heatmap. A pixel cannot pass the sixteen cells that it reads by
// much, so only the few patches that might beat the best cell are resized.
struct DecodeHeatmapsKernel {
  static constexpr int kTeamSize = 128;
  static constexpr int64_t kGrain = 4;
  // Just over the sum of a pixel's negative weights, at its greatest.
  static constexpr float kOvershoot = 0.45f;
  struct Shared {
    int first_rows[kMaxHeatmapSize + 2];
    int first_columns[kMaxHeatmapSize + 2];
  };

  const float* heatmaps;
  const Box* boxes;
  int64_t keypoints;
  int size;
  float* points;

  template <typename Team>
  FRCNN_HOST_DEVICE void operator()(int64_t item, const Team& team,
                                    Shared& shared) const {
    const int cells = size * size;
    const float* map = heatmaps + item * cells;
    const Box box = boxes[item / keypoints];
    const BicubicAxis rows(box.y1, box.y2, size);
    const BicubicAxis columns(box.x1, box.x2, size);
    team.ForEach(size + 2, [&](int gap) {
      shared.first_rows[gap] = rows.FirstPixel(gap);
      shared.first_columns[gap] = columns.FirstPixel(gap);
    });
    const auto better = [](uint64_t a, uint64_t b) { return b < a ? b : a; };
    const int peak = IndexOfRank(team.Reduce(
        cells, ~uint64_t{0}, [&](int i) { return Rank(map[i], i); }, better));

    const int seed_y = rows.PixelAt(peak / size);
    const int seed_x = columns.PixelAt(peak % size);
    const float seed =
        Patch(map, size, rows, rows.Gap(seed_y), columns, columns.Gap(seed_x))
            .At(rows.WeightsOf(seed_y), columns.WeightsOf(seed_x));
    const uint64_t seed_rank = Rank(seed, seed_y * columns.pixels() + seed_x);
    const auto best_between = [&](int gaps) {
      const int gap_y = gaps / (size + 1);
      const int gap_x = gaps % (size + 1);
      const int* ys = shared.first_rows + gap_y;
      const int* xs = shared.first_columns + gap_x;
      uint64_t best = seed_rank;
      if (ys[0] == ys[1] || xs[0] == xs[1]) return best;
      const Patch patch(map, size, rows, gap_y, columns, gap_x);
      if (!(patch.RoughBound() >= seed && patch.Bound() >= seed)) return best;
      // A few rows at a time share their weights between the columns.
      constexpr int kRows = 8;
      for (int top = ys[0]; top < ys[1]; top += kRows) {
        BicubicAxis::Weights down[kRows];
        const int count = ys[1] - top < kRows ? ys[1] - top : kRows;
        for (int i = 0; i < count; ++i) down[i] = rows.WeightsOf(top + i);
        for (int x = xs[0]; x < xs[1]; ++x) {
          float column[4];
          patch.Column(columns.WeightsOf(x), column);
          for (int i = 0; i < count; ++i) {
            const float value = down[i].Blend(column);
            if (value >= seed)
              best =
                  better(best, Rank(value, (top + i) * columns.pixels() + x));
          }
        }
      }
      return best;
    };
    const int pixel = IndexOfRank(team.Reduce(int64_t{size + 1} * (size + 1),
                                              seed_rank, best_between, better));

    const float total = SumOver<float>(
        team, cells, [&](int i) { return std::exp(map[i] - map[peak]); });
    const int reach = size / 14;
    const int span = 2 * reach + 1;
    const float nearby = SumOver<float>(team, int64_t{span} * span, [&](int i) {
      const int y = peak / size + i / span - reach;
      const int x = peak % size + i % span - reach;
      const bool inside = y >= 0 && y < size && x >= 0 && x < size;
      return inside ? std::exp(map[y * size + x] - map[peak]) : 0.f;
    });
    Once(team, [&] {
      points[3 * item] = columns.Center(pixel % columns.pixels());
      points[3 * item + 1] = rows.Center(pixel / columns.pixels());
      points[3 * item + 2] = Lesser(nearby / total, 1);
    });
  }

  struct Patch {
    FRCNN_HOST_DEVICE Patch(const float* map, int size, const BicubicAxis& rows,
                            int gap_y, const BicubicAxis& columns, int gap_x) {
      FRCNN_UNROLL
      for (int y = 0; y < 4; ++y) {
        FRCNN_UNROLL
        for (int x = 0; x < 4; ++x)
          cells[y][x] =
              map[rows.Cell(gap_y, y) * size + columns.Cell(gap_x, x)];
      }
    }

    FRCNN_HOST_DEVICE float RoughBound() const {
      float high = cells[0][0];
      float low = high;
      FRCNN_UNROLL
      for (int y = 0; y < 4; ++y) {
        FRCNN_UNROLL
        for (int x = 0; x < 4; ++x) {
          high = Greater(high, cells[y][x]);
          low = Lesser(low, cells[y][x]);
        }
      }
      return high + kOvershoot * (high - low);
    }

    // The highest control point, and a margin for rounding.
    FRCNN_HOST_DEVICE float Bound() const {
      float high = cells[1][1];
      float size = 0;
      FRCNN_UNROLL
      for (int x = 0; x < 4; ++x) {
        float column[4];
        Column(BicubicAxis::ControlPoint(x), column);
        FRCNN_UNROLL
        for (int y = 0; y < 4; ++y) {
          high = Greater(high, BicubicAxis::ControlPoint(y).Blend(column));
          size = Greater(size, std::abs(cells[y][x]));
        }
      }
      return high + 1e-5f * size;
    }

    FRCNN_HOST_DEVICE void Column(const BicubicAxis::Weights& across,
                                  float* column) const {
      FRCNN_UNROLL
      for (int y = 0; y < 4; ++y) column[y] = across.Blend(cells[y]);
    }

    FRCNN_HOST_DEVICE float At(const BicubicAxis::Weights& down,
                               const BicubicAxis::Weights& across) const {
      float column[4];
      Column(across, column);
      return down.Blend(column);
    }

    float cells[4][4];
  };
};

}  // namespace frcnn

#endif  // FRCNN_OPS_KERNELS_HEATMAPS_H_
