// The bodies of the first Fast and Faster R-CNN. Each has one level, of
// stride 16. Their pooling rounds sizes up, as Caffe's does.

#ifndef FRCNN_MODELS_VGG_H_
#define FRCNN_MODELS_VGG_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/models/body.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/parameters.h"

namespace frcnn {

// Through conv5_3, with torchvision's names: features.0 to features.28.
absl::StatusOr<std::unique_ptr<Body>> BuildVgg16(const Vgg16Config& config,
                                                 Parameters& parameters);

// Through conv5, with Caffe's names: conv1 to conv5. It does not pad its first
// layer, and so needs images of at least 27 pixels a side.
absl::StatusOr<std::unique_ptr<Body>> BuildVggCnnM(const VggCnnMConfig& config,
                                                   Parameters& parameters);

}  // namespace frcnn

#endif  // FRCNN_MODELS_VGG_H_
