// The built-in data set: circles, squares and triangles on textured
// backgrounds.

#ifndef FRCNN_DATA_SHAPES_H_
#define FRCNN_DATA_SHAPES_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "frcnn/data/roidb.pb.h"

namespace frcnn {

struct ShapesOptions {
  int train_images = 1000;
  int val_images = 200;
  // The short side, from 32 to 4096. The long side is up to a quarter longer,
  // and shapes are 3/16 to 1/2 of this across.
  int size = 128;
  uint64_t seed = 0;
};

enum class ShapesSplit { kTrain, kVal };

// Each image is a PNG in `encoded`, with 1 to 3 shapes that barely overlap, of
// colours that say nothing about their class. Objects have exact boxes and
// polygons. An image depends only on the size, seed, split and its position.
absl::StatusOr<roidb::Roidb> GenerateShapes(const ShapesOptions& options,
                                            ShapesSplit split);

}  // namespace frcnn

#endif  // FRCNN_DATA_SHAPES_H_
