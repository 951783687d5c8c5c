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
  box_head { roi_align {} mlp {} delta_weights {} }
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
    delta_weights {}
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

// py-faster-rcnn's end-to-end settings, less the body and the trunk.
constexpr std::string_view kOriginal = R"pb(
  preprocess {
    short_side: 600
    max_long_side: 1000
    pad_multiple: 1
    scaling: CLASSIC
    flipped_entries: true
  }
  no_neck {}
  rpn {
    anchors {
      levels { sizes: [ 128, 256, 512 ] }
      aspect_ratios: [ 0.5, 1, 2 ]
      style: CLASSIC
      nominal_stride: true
    }
    targets { allowed_border: 0 }
    proposals {
      train_pre_nms: 12000
      test_pre_nms: 6000
      train_post_nms: 2000
      test_post_nms: 300
      min_side: 16
      scale_min_side: true
      drop_small_first: true
    }
    objectness: SOFTMAX
  }
  roi_sampling { samples: 128 round_quota: true }
  box_head {
    roi_pool {}
    delta_weights {}
    smooth_l1_sigma: 1
    detections { nms_iou: 0.3 }
  }
)pb";

constexpr std::string_view kVgg16 = R"pb(
  vgg16 {}
  box_head { mlp { width: 4096 dropout: 0.5 pretrained: true } }
)pb";

constexpr std::string_view kVggCnnM = R"pb(
  # Its first layer is unpadded, and needs room in a thin image.
  preprocess { pad_multiple: 32 }
  vgg_cnn_m {}
  rpn { channels: 256 }
  box_head {
    roi_pool { size: 6 }
    mlp { width: 4096 second_width: 1024 dropout: 0.5 }
  }
)pb";

constexpr std::string_view kC4 = R"(
  resnet { depth: $0 last_stage: 4 }
  rpn { channels: 512 }
  box_head { roi_pool { size: 14 } res5 {} }
)";

// On precomputed proposals, two images share the 128 regions.
constexpr std::string_view kTwoImages = R"pb(
  roi_sampling { samples: 64 }
  box_head { class_statistics {} }
)pb";

constexpr std::string_view kFast = R"pb(
  no_rpn {}
  roi_sampling { min_background_iou: 0.1 }
)pb";

constexpr std::string_view kProposer = R"pb(
  no_box_head {}
  rpn { proposals { test_pre_nms: 0 test_post_nms: 2000 } }
)pb";

struct Preset {
  Preset(std::string preset_name,
         std::initializer_list<std::string_view> layers)
      : name(std::move(preset_name)), texts(layers.begin(), layers.end()) {}

  std::string name;
  // Each overrides those before it.
  std::vector<std::string> texts;
};

std::vector<Preset> Presets() {
  std::vector<Preset> presets = {{"faster_rcnn_lite", {kLite}},
                                 {"faster_rcnn_tiny", {kLite, kTiny}}};
  for (const int depth : {18, 34, 50, 101, 152}) {
    presets.push_back({absl::StrCat("faster_rcnn_r", depth, "_fpn"),
                       {absl::Substitute(kTorchvision, depth)}});
  }
  for (const int depth : {18, 50, 101}) {
    presets.push_back({absl::StrCat("faster_rcnn_r", depth, "_c4"),
                       {kOriginal, absl::Substitute(kC4, depth)}});
  }
  presets.insert(
      presets.end(),
      {{"faster_rcnn_vgg16", {kOriginal, kVgg16}},
       {"faster_rcnn_vgg16_alternating", {kOriginal, kVgg16, kTwoImages}},
       {"fast_rcnn_vgg16", {kOriginal, kVgg16, kTwoImages, kFast}},
       {"rpn_vgg16", {kOriginal, kVgg16, kProposer}},
       {"faster_rcnn_vgg_cnn_m_1024", {kOriginal, kVggCnnM}}});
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
