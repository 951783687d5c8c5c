#ifndef FRCNN_MODELS_LINK_H_
#define FRCNN_MODELS_LINK_H_

#include <memory>

#include "frcnn/models/body.h"
#include "frcnn/ops/frames.h"

namespace frcnn {

// Turns a body's clips into single frames, for a neck and heads that take
// images: each level becomes the mean of its frames in `range`.
std::unique_ptr<Body> BuildLink(FrameRange range, std::unique_ptr<Body> body);

}  // namespace frcnn

#endif  // FRCNN_MODELS_LINK_H_
