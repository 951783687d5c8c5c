#ifndef FRCNN_MODELS_PASTE_MASK_H_
#define FRCNN_MODELS_PASTE_MASK_H_

#include <span>

#include "frcnn/data/roidb.pb.h"
#include "frcnn/data/transform.h"
#include "frcnn/geometry/box.h"

namespace frcnn {

// The pixels of an image whose probability passes a half, when the M x M
// `logits` are stretched over `box`. Time follows the box's area. Unless
// `aligned`, the box first grows to whole pixels, as in torchvision.
roidb::RunLengths PasteMask(std::span<const float> logits, int size,
                            const Box& box, ImageSize image, bool aligned);

}  // namespace frcnn

#endif  // FRCNN_MODELS_PASTE_MASK_H_
