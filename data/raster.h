// Masks as sets of pixels, equal to pycocotools' in every one.

#ifndef FRCNN_DATA_RASTER_H_
#define FRCNN_DATA_RASTER_H_

#include <cstdint>
#include <vector>

#include "frcnn/data/roidb.pb.h"
#include "frcnn/geometry/box.h"

namespace frcnn {

class Raster {
 public:
  // The pixels from `begin` up to `end`, numbered column by column.
  struct Run {
    int64_t begin = 0;
    int64_t end = 0;

    auto operator<=>(const Run&) const = default;
  };

  // The union of `mask`'s runs and polygons in an image of this size, which any
  // runs must have. Coordinates are finite.
  Raster(const roidb::Mask& mask, int height, int width);

  // In order. None is empty, and no two touch.
  const std::vector<Run>& runs() const { return runs_; }
  int64_t area() const { return area_; }
  // The smallest box around the pixels; inverted if there are none.
  const Box& extent() const { return extent_; }

  // The pixels in common with a raster of the same image.
  int64_t Shared(const Raster& other) const;

 private:
  std::vector<Run> runs_;
  int64_t area_ = 0;
  Box extent_ = {1, 1, 0, 0};
};

}  // namespace frcnn

#endif  // FRCNN_DATA_RASTER_H_
