#ifndef FRCNN_MODELS_TORCHVISION_H_
#define FRCNN_MODELS_TORCHVISION_H_

#include "absl/status/statusor.h"
#include "frcnn/models/model.h"
#include "frcnn/tensor/safetensors.h"

namespace frcnn {

// The model of `config` with the weights of a torchvision state dict, in its
// older or newer spelling, and under any prefix such as "module.". Every tensor
// must find its place.
//
// The classes may start with torchvision's "__background__". If there are none,
// they are numbered. So are unnamed keypoints, unless there are COCO's 17.
absl::StatusOr<Model> FromTorchvision(ModelConfig config,
                                      const TensorMap& state_dict);

}  // namespace frcnn

#endif  // FRCNN_MODELS_TORCHVISION_H_
