// Starts the layers of a model for clips from those of one for images.

#ifndef FRCNN_MODELS_INFLATE_H_
#define FRCNN_MODELS_INFLATE_H_

#include <cstdint>

#include "frcnn/base/random.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/tensor/tensor.h"

namespace frcnn {

// From a `weight` [O, KH, KW, I] on the host to [O, taps, KH, KW, I].
Tensor Inflate(const Tensor& weight, int64_t taps, ClipConfig::Inflation mode,
               RandomKey key);

// For a layer that has `frames` frames side by side in its input channels. From
// `weight` [O, 1, 1, I] to [O, 1, 1, frames * I], which averages them.
Tensor AverageOverFrames(const Tensor& weight, int64_t frames);

// For one that also gives each `group` of outputs once for each frame: each
// frame then treats its own channels as the image's. `tensor` is such a weight,
// or its bias [O].
Tensor RepeatForFrames(const Tensor& tensor, int64_t frames, int64_t group);

}  // namespace frcnn

#endif  // FRCNN_MODELS_INFLATE_H_
