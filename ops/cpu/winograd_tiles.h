// How a correlation is cut up for Winograd's algorithm, and where its
// transformed operands lie.

#ifndef FRCNN_OPS_CPU_WINOGRAD_TILES_H_
#define FRCNN_OPS_CPU_WINOGRAD_TILES_H_

#include <cstdint>

#include "frcnn/base/parallel.h"
#include "frcnn/ops/cpu/correlation.h"
#include "frcnn/ops/cpu/gemm.h"
#include "frcnn/ops/cpu/live_frames.h"

namespace frcnn::cpu {

// A correlation whose result is cut into square tiles.
struct TiledCorrelation : Correlation {
  int64_t points_across() const { return side + 2; }
  int64_t points() const { return points_across() * points_across(); }
  // The tiles that cover one image or clip.
  Extent tile_grid() const {
    return {grid.t, CeilDiv(grid.h, side), CeilDiv(grid.w, side)};
  }
  int64_t tiles() const { return source.count * tile_grid().size(); }
  // Of each point's product: the channels of the window's frames.
  int64_t point_depth() const { return window.t * source.channels; }
  // The FilterMatrix's row for `k` of that depth, and one of the nine taps.
  int64_t FilterRow(int64_t k, int64_t tap) const {
    return (k / source.channels * 9 + tap) * source.channels +
           k % source.channels;
  }
  Extent Corner(const GridPoint& tile, const Extent& origin) const {
    return tile.Placed({.step = {1, side, side}, .origin = origin});
  }
  // In products, for one input channel and one output channel.
  double Cost() const;
  // As ForEachLiveRun, for tiles and the columns of point_depth().
  template <typename Visit>
  void ForEachRun(Range some_tiles, Visit visit) const {
    ForEachLiveRun(*this, some_tiles, tile_grid().h * tile_grid().w,
                   point_depth(), visit);
  }

  // From kLeastTileSide to kMostTileSide.
  int side;
};

// With the side that costs least, which depends on the sizes alone.
TiledCorrelation CutIntoTiles(const Correlation& problem);

// One matrix for each point. They are cut into strips of `width` columns, and
// the points' matrices of one strip lie one after another.
class PointMatrices {
 public:
  PointMatrices(int64_t points, int64_t rows, int64_t columns, int64_t width)
      : width_(width),
        row_stride_(width <= kMostPanelWidth ? width : PaddedStride(width)),
        point_stride_(PaddedStride(rows * row_stride_)),
        strip_stride_(points * point_stride_),
        floats_(CeilDiv(columns, width) * strip_stride_) {}

  int64_t floats() const { return floats_; }
  // Rows as narrow as a panel are dense.
  int64_t row_stride() const { return row_stride_; }
  int64_t point_stride() const { return point_stride_; }

  // The same layout, in `memory`.
  PointMatrices In(float* memory) const {
    PointMatrices placed = *this;
    placed.data_ = memory;
    return placed;
  }
  // The part that starts at this element.
  PointMatrices From(int64_t point, int64_t row, int64_t column) const {
    PointMatrices part = In(data_ + point * point_stride_ + row * row_stride_);
    part.first_column_ += column;
    return part;
  }
  float* At(int64_t point, int64_t row, int64_t column) const {
    column += first_column_;
    return data_ + point * point_stride_ + row * row_stride_ +
           column / width_ * strip_stride_ + column % width_;
  }
  // A point's first `rows` rows, in the strip that starts at `column`.
  Upcoming Rows(int64_t point, int64_t rows, int64_t column = 0) const {
    return {At(point, 0, column), rows * row_stride_};
  }

 private:
  float* data_ = nullptr;
  int64_t first_column_ = 0;
  int64_t width_;
  int64_t row_stride_;
  int64_t point_stride_;
  int64_t strip_stride_;
  int64_t floats_;
};

}  // namespace frcnn::cpu

#endif  // FRCNN_OPS_CPU_WINOGRAD_TILES_H_
