#include "frcnn/models/presets.h"

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "frcnn/base/status.h"
#include "frcnn/models/config_text.h"

namespace frcnn {

namespace {

constexpr std::string_view kImageNetPixels = R"pb(
  preprocess {
    mean: [ 0.485, 0.456, 0.406 ]
    std: [ 0.229, 0.224, 0.225 ]
  }
)pb";

constexpr std::string_view kTorchvision = R"(
  preprocess { short_side: 800 }
  resnet { depth: $0 }
  fpn { finest_stride: 4 }
  rpn {
    anchors {
      levels: [{ sizes: 32 }, { sizes: 64 }, { sizes: 128 }, { sizes: 256 }, { sizes: 512 }]
      aspect_ratios: [0.5, 1, 2]
    }
  }
  box_head { roi_align {} mlp {} }
)";

constexpr std::string_view kLite = R"pb(
  preprocess { scale_per_batch: true }
  resnet { depth: 18 }
  fpn { channels: 96 }
  rpn {
    anchors { nominal_stride: true }
    proposals {
      train_pre_nms: 600
      test_pre_nms: 600
      train_post_nms: 500
      test_post_nms: 200
    }
  }
  roi_sampling { samples: 96 foreground_fraction: 0.5 }
  box_head {
    roi_align { aligned: true }
    mlp { width: 384 }
    detections { min_score: 0.01 }
  }
)pb";

constexpr std::string_view kTiny = R"pb(
  resnet { width: 16 frozen_stages: 0 }
  fpn { channels: 32 }
  rpn {
    proposals {
      train_pre_nms: 200
      test_pre_nms: 200
      train_post_nms: 100
      test_post_nms: 50
    }
  }
  roi_sampling { samples: 32 }
  box_head { mlp { width: 128 } }
)pb";

struct Preset {
  std::string name;
  // Each overrides those before it.
  std::vector<std::string> texts;
};

std::vector<Preset> Presets() {
  std::vector<Preset> presets = {
      {"faster_rcnn_lite", {std::string(kLite)}},
      {"faster_rcnn_tiny", {std::string(kLite), std::string(kTiny)}}};
  for (const int depth : {18, 34, 50, 101, 152}) {
    presets.push_back({absl::StrCat("faster_rcnn_r", depth, "_fpn"),
                       {absl::Substitute(kTorchvision, depth)}});
  }
  return presets;
}

}  // namespace

absl::StatusOr<ModelConfig> ModelPreset(std::string_view name) {
  std::vector<std::string> names;
  for (const Preset& preset : Presets()) {
    names.push_back(preset.name);
    if (preset.name != name) continue;
    ModelConfig config;
    FRCNN_RETURN_IF_ERROR(ParseText(kImageNetPixels, config));
    for (const std::string& text : preset.texts)
      FRCNN_RETURN_IF_ERROR(OverrideWithText(text, config));
    return config;
  }
  return absl::InvalidArgumentError(absl::StrCat("there is no preset ", name,
                                                 "; choose from ",
                                                 absl::StrJoin(names, ", ")));
}

}  // namespace frcnn
