// The built-in data set: circles, squares and triangles on textured
// backgrounds.

#ifndef FRCNN_DATA_SHAPES_H_
#define FRCNN_DATA_SHAPES_H_

#include <cstdint>
#include <optional>
#include <string_view>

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
  // Gives each object a polygon.
  bool masks = false;
  // Paints a face somewhere on each shape: "nose", "left_eye" and "right_eye".
  bool keypoints = false;
  // If over 1, the images are the frames of sequences of this length, in which
  // shapes glide, and some appear or vanish. Each shape has a track.
  int frames = 1;
};

// `options` with the labels that `name` adds, if it is a built-in set's:
// "shapes", "shapes_masks", "shapes_keypoints", or "shapes_video", which has
// both and moves.
std::optional<ShapesOptions> BuiltInShapes(std::string_view name,
                                           ShapesOptions options = {});

enum class ShapesSplit { kTrain, kVal };

// Each image is a PNG in `encoded`, with 1 to 3 shapes that barely overlap, of
// colours that say nothing about their class. Labels are exact. An image does
// not depend on how many there are.
absl::StatusOr<roidb::Roidb> GenerateShapes(const ShapesOptions& options,
                                            ShapesSplit split);

}  // namespace frcnn

#endif  // FRCNN_DATA_SHAPES_H_
