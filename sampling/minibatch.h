// What a model takes: N images of one padded size, with their labels.

#ifndef FRCNN_SAMPLING_MINIBATCH_H_
#define FRCNN_SAMPLING_MINIBATCH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "frcnn/data/transform.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Where an image of a batch came from.
struct ImageSource {
  // Its place in the roidb, and its path there; -1 and empty for raw pixels.
  int64_t index = -1;
  std::string name;
  // Invert() maps a box back to the original image.
  ImageTransform transform;
};

// All coordinates are in pixels of the resized images.
struct Minibatch {
  // [N, H, W, 3]: normalised colours, padded with zeros below and to the right.
  Tensor images;
  // int32 [N, 2]: each image's height and width before padding.
  Tensor image_sizes;
  // [N]: how many times each image was enlarged.
  Tensor image_scales;
  // In the roidb's order. Crowds and difficult objects are ignored regions.
  // Undefined for raw pixels.
  Objects objects;
  // Precomputed proposals, if the loader was asked for them.
  BoxSets proposals;
  // uint64 [N]: each image's RandomKey. Defined in training only.
  Tensor random_keys;
  std::vector<ImageSource> sources;

  // All of the above, defined or not, always in the same order.
  std::vector<Tensor*> tensors() {
    return {&images,           &image_sizes,        &image_scales,
            &objects.boxes,    &objects.counts,     &objects.labels,
            &objects.ignored,  &objects.visibility, &proposals.boxes,
            &proposals.counts, &random_keys};
  }

  // As Tensor::To.
  Minibatch To(Device* device) const {
    Minibatch moved = *this;
    for (Tensor* tensor : moved.tensors()) *tensor = tensor->To(device);
    return moved;
  }
};

}  // namespace frcnn

#endif  // FRCNN_SAMPLING_MINIBATCH_H_
