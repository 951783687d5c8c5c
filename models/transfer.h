// Starts a model from trained weights. Layers that have a time axis where the
// weights have none are inflated, as the model's `clip.inflation` says. What
// the weights lack is drawn from `seed`. `model` is still on the host.

#ifndef FRCNN_MODELS_TRANSFER_H_
#define FRCNN_MODELS_TRANSFER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "frcnn/models/model.h"
#include "frcnn/tensor/safetensors.h"

namespace frcnn {

// A classifier gives the body and any pretrained trunk.
absl::Status StartFromClassifier(TensorMap tensors, uint64_t seed,
                                 Model& model);

// Another model gives the body, RPN and heads that both have. Of the layers
// that depend on the classes or keypoints, the parts whose names match carry
// over. Any other mismatch is an error.
absl::Status StartFromModel(const Model& source, uint64_t seed, Model& model);

}  // namespace frcnn

#endif  // FRCNN_MODELS_TRANSFER_H_
