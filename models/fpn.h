#ifndef FRCNN_MODELS_FPN_H_
#define FRCNN_MODELS_FPN_H_

#include <memory>

#include "absl/status/statusor.h"
#include "frcnn/models/body.h"
#include "frcnn/models/model.pb.h"
#include "frcnn/models/parameters.h"

namespace frcnn {

// A feature pyramid network over all of `body`'s levels, with one more for
// anchors, which subsamples the last. Its 3x3 kernels span `taps` frames.
absl::StatusOr<std::unique_ptr<Body>> BuildFpn(const FpnConfig& config,
                                               int taps,
                                               std::unique_ptr<Body> body,
                                               Parameters& parameters);

}  // namespace frcnn

#endif  // FRCNN_MODELS_FPN_H_
