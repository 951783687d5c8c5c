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
  box_head { roi_align {} mlp {} delta_weights {} initialization: TORCHVISION }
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

// The second of each pair is merged over the first, for the tiny presets.
constexpr std::string_view kMasks[] = {
    "mask_head { aligned: true channels: 64 }",
    "mask_head { pool_size: 8 layers: 2 channels: 32 }"};
constexpr std::string_view kKeypoints[] = {
    "keypoint_head { aligned: true layers: 5 channels: 64 upscale: 1 }",
    "keypoint_head { pool_size: 8 layers: 3 channels: 32 }"};

// The sets that have masks and keypoints are seldom large.
constexpr std::string_view kAugmented =
    "preprocess { min_crop: 0.8 color_jitter: 0.2 }";

// Only res4 looks at other frames, for half as much again as they cost alone.
constexpr std::string_view kLiteTubes = R"pb(
  preprocess { frames: 3 }
  clip { temporal_stages: 4 head_taps: 1 }
  resnet { last_stage: 4 }
  # Few and close regions, as each costs the heads three frames.
  roi_sampling {
    samples: 64
    foreground_fraction: 0.25
    foreground_iou: 0.6
    background_iou: 0.6
  }
  # A box around two neighbours would survive 0.5, and start a false track.
  box_head { detections { nms_iou: 0.3 } }
)pb";

constexpr std::string_view kDetectAndTrack = R"pb(
  preprocess {
    frames: 3
    short_side: 256
    train_short_sides: [ 128, 196, 256 ]
    max_long_side: 333
    pad_multiple: 16
  }
  clip { temporal_stages: [ 3, 4 ] }
  resnet { depth: 18 last_stage: 4 }
  no_neck {}
  rpn {
    anchors {
      levels { sizes: [ 64, 128, 256, 512 ] }
      aspect_ratios: [ 0.5, 1, 2 ]
      style: CLASSIC
      nominal_stride: true
    }
    proposals { train_pre_nms: 12000 test_pre_nms: 6000 }
  }
  box_head {
    roi_align {}
    res5 { stride: 1 }
    delta_weights {}
    smooth_l1_sigma: 1
  }
  keypoint_head {}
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

// The lite or tiny preset of `family`.
Preset Small(const std::string& family, bool tiny) {
  Preset preset(family + (tiny ? "_rcnn_tiny" : "_rcnn_lite"), {kLite});
  std::vector<std::string>& texts = preset.texts;
  const bool tubes = family == "tube";
  if (tubes) texts.emplace_back(kLiteTubes);
  if (family != "faster" && !tiny) texts.emplace_back(kAugmented);
  if (tubes || family.starts_with("mask"))
    texts.insert(texts.end(), kMasks, kMasks + 1 + tiny);
  if (tubes || family.ends_with("keypoint"))
    texts.insert(texts.end(), kKeypoints, kKeypoints + 1 + tiny);
  if (tiny) texts.emplace_back(kTiny);
  return preset;
}

std::vector<Preset> Presets() {
  std::vector<Preset> presets;
  for (const bool tiny : {false, true}) {
    for (const char* family :
         {"faster", "mask", "keypoint", "mask_keypoint", "tube"})
      presets.push_back(Small(family, tiny));
  }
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
      {{"mask_rcnn_r50_fpn",
        {absl::Substitute(kTorchvision, 50), "mask_head {}"}},
       {"keypoint_rcnn_r50_fpn",
        {absl::Substitute(kTorchvision, 50), "keypoint_head {}",
         "preprocess { train_short_sides: [640, 672, 704, 736, 768, 800] }"}},
       {"keypoint_rcnn_r18_3d", {kDetectAndTrack}},
       {"faster_rcnn_vgg16", {kOriginal, kVgg16}},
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
