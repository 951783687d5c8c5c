#ifndef FRCNN_MODELS_MASK_HEAD_H_
#define FRCNN_MODELS_MASK_HEAD_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/models/head.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/parameters.h"
#include "frcnn/models/tower.h"

namespace frcnn {

// The head that draws each detection's mask, for its own class. Its loss,
// "mask", is the mean over the cells of the foreground regions whose objects
// have masks.
absl::StatusOr<std::unique_ptr<Head>> BuildMaskHead(
    const MaskHeadConfig& config, const HeadContext& context,
    Parameters& parameters);

}  // namespace frcnn

#endif  // FRCNN_MODELS_MASK_HEAD_H_
