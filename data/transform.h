// The geometry of preparing an image: mirroring, then scaling.
//
//   const ImageSize original{640, 480};
//   const ImageTransform transform{original, ResizedSize(original, 800, 1333),
//   /*flip=*/true}; roidb::Box for_network = transform.Apply(object.box());
//   roidb::Box for_user = transform.Invert(detection);

#ifndef FRCNN_DATA_TRANSFORM_H_
#define FRCNN_DATA_TRANSFORM_H_

#include "frcnn/data/roidb.pb.h"

namespace frcnn {

struct ImageSize {
  int width = 0;
  int height = 0;

  bool operator==(const ImageSize&) const = default;
};

// `size` scaled until its short side is `short_side` or its long side is
// `max_long_side`, whichever comes first. Sides are floored as torchvision
// floors them, but never to zero. All arguments must be positive.
ImageSize ResizedSize(ImageSize size, int short_side, int max_long_side);

// Each axis has its own scale, since each side was floored.
struct ImageTransform {
  ImageSize original;
  ImageSize resized;
  // Mirrors left and right.
  bool flip = false;

  // From the original image's coordinates to the resized one's.
  roidb::Box Apply(const roidb::Box& box) const;
  // The way back.
  roidb::Box Invert(const roidb::Box& box) const;
};

}  // namespace frcnn

#endif  // FRCNN_DATA_TRANSFORM_H_
