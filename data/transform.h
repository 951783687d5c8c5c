// The geometry of preparing an image: mirroring, then scaling.
//
//   const ImageSize original{640, 480};
//   const ImageTransform transform{original, ResizedSize(original, 800, 1333)};
//   roidb::Box for_network = transform.Apply(object.box());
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

struct ImageTransform {
  ImageSize original;
  ImageSize resized;
  // Mirrors left and right.
  bool flip = false;
  // If positive, the scale of both axes, which `resized` has only to half a
  // pixel. Otherwise each axis has the ratio of its two sizes.
  double scale = 0;

  // From the original image's coordinates to the resized one's.
  roidb::Box Apply(const roidb::Box& box) const;
  // The way back. What lay inside the resized image lies inside the original.
  roidb::Box Invert(const roidb::Box& box) const;
};

// py-faster-rcnn's rule: one scale brings the short side to `short_side`,
// unless the long one would then round to more than `max_long_side`. Sides are
// rounded as OpenCV rounds them, but never to zero.
ImageTransform ClassicTransform(ImageSize size, int short_side,
                                int max_long_side);

}  // namespace frcnn

#endif  // FRCNN_DATA_TRANSFORM_H_
