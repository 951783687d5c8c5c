#ifndef FRCNN_MODELS_BOX_HEAD_H_
#define FRCNN_MODELS_BOX_HEAD_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/geometry/box_coder.h"
#include "frcnn/models/head.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/parameters.h"
#include "frcnn/models/pooler.h"
#include "frcnn/models/trunk.h"

namespace frcnn {

// How the head's regression targets must be encoded.
BoxCoder CoderOf(const BoxHeadConfig& config);

// The head that classifies each region and refines its box for each class. Its
// losses are "box_class" and "box_regression". `classes` leaves out the
// background.
absl::StatusOr<std::unique_ptr<Head>> BuildBoxHead(const BoxHeadConfig& config,
                                                   Pooler pooler,
                                                   std::unique_ptr<Trunk> trunk,
                                                   int classes,
                                                   Parameters& parameters);

}  // namespace frcnn

#endif  // FRCNN_MODELS_BOX_HEAD_H_
