#ifndef FRCNN_MODELS_PRESETS_H_
#define FRCNN_MODELS_PRESETS_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "frcnn/models/model.pb.h"

namespace frcnn {

// A named architecture, without classes. An error lists the names.
//
//   faster_rcnn_r18_fpn, _r34_, _r50_, _r101_, _r152_: torchvision's, exactly.
//   faster_rcnn_lite: accurate within minutes on a CPU.
//   faster_rcnn_tiny: learns simple pictures from scratch within a minute.
//
// The last two leave the image size, pyramid and anchors unset, for FitToData.
absl::StatusOr<ModelConfig> ModelPreset(std::string_view name);

}  // namespace frcnn

#endif  // FRCNN_MODELS_PRESETS_H_
