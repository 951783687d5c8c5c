// What a model takes: N images or clips of one padded size, with their labels.

#ifndef FRCNN_SAMPLING_MINIBATCH_H_
#define FRCNN_SAMPLING_MINIBATCH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "frcnn/data/records.h"
#include "frcnn/data/transform.h"
#include "frcnn/ops/box_sets.h"
#include "frcnn/ops/object_masks.h"
#include "frcnn/sampling/keypoint_layout.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// Where an image of a batch came from.
struct ImageSource {
  // Its place in the roidb, and its path there; -1 and empty for raw pixels.
  int64_t index = -1;
  std::string name;
  // Invert() maps a box back to the original image, or to its crop.
  ImageTransform transform;
  // In training, the transform's `original` may be a window of the image, with
  // its corner here.
  bool cropped = false;
  int left = 0;
  int top = 0;
  // That window is first turned clockwise this often, from 0 to 3.
  int turns = 0;
  // If the labels are tubes: each frame's place in the roidb. `index` is the
  // key frame's.
  std::vector<int64_t> tube_frames;

  // From the whole image's coordinates to the batch's.
  roidb::Box Apply(const roidb::Box& box) const {
    roidb::Box moved = MakeBox(box.x1() - left, box.y1() - top, box.x2() - left,
                               box.y2() - top);
    for (int turn = 0; turn < turns; ++turn) {
      const int height = turn % 2 ? window().width : window().height;
      moved = MakeBox(height - moved.y2(), moved.x1(), height - moved.y1(),
                      moved.x2());
    }
    return transform.Apply(moved);
  }

  // Before it is turned.
  ImageSize window() const {
    const ImageSize size = transform.original;
    return turns % 2 ? ImageSize{size.height, size.width} : size;
  }
};

// What a training batch carries besides its key frames' boxes.
struct LabelOptions {
  bool masks = false;
  std::optional<KeypointLayout> keypoints;
  // Labels for every frame of a clip.
  bool tubes = false;
};

// All coordinates are in pixels of the resized images.
struct Minibatch {
  // [N, (T,) H, W, 3]: normalised colours, padded with zeros below and to the
  // right.
  Tensor images;
  // int32 [N, 2]: each image's height and width before padding.
  Tensor image_sizes;
  // [N]: how many times each image was enlarged.
  Tensor image_scales;
  // In the roidb's order. Crowds and difficult objects are ignored regions.
  // Undefined for raw pixels.
  Objects objects;
  // These two are defined if LabelOptions asked for them.
  ObjectMasks masks;
  // [N, G, (T,) K, 3]: x, y and state, which is 0 if it is not labelled.
  Tensor keypoints;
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
            &proposals.counts, &random_keys,        &masks.changes,
            &masks.spans,      &masks.windows,      &keypoints};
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
