load("//tools:cc.bzl", "frcnn_library", "frcnn_test")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

frcnn_proto(
    name = "model_proto",
    src = "model.proto",
    deps = [
        "//anchors:anchors_proto",
        "//sampling:sampling_proto",
    ],
)

frcnn_library(
    name = "body",
    hdrs = ["body.h"],
    deps = [
        ":tape",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "box_head",
    srcs = ["box_head.cc"],
    hdrs = ["box_head.h"],
    deps = [
        ":conv_layer",
        ":functions",
        ":head",
        ":model_proto",
        ":parameters",
        ":pooler",
        ":trunk",
        "//base:status",
        "//geometry:box_coder",
        "//ops:normalize_deltas",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "builder",
    srcs = ["builder.cc"],
    hdrs = ["builder.h"],
    deps = [
        ":box_head",
        ":fpn",
        ":keypoint_head",
        ":labels",
        ":link",
        ":mask_head",
        ":mlp",
        ":model",
        ":model_proto",
        ":resnet",
        ":vgg",
        "//base:status",
        "//sampling:preprocessor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "config_text",
    srcs = ["config_text.cc"],
    hdrs = ["config_text.h"],
    deps = [
        "//base:status",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

frcnn_library(
    name = "conv_layer",
    srcs = ["conv_layer.cc"],
    hdrs = ["conv_layer.h"],
    deps = [
        ":parameters",
        ":tape",
        "//base:profile",
        "//base:status",
        "//ops:conv",
        "//ops:elementwise",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "fpn",
    srcs = ["fpn.cc"],
    hdrs = ["fpn.h"],
    deps = [
        ":body",
        ":conv_layer",
        ":functions",
        ":model_proto",
        ":parameters",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "functions",
    srcs = ["functions.cc"],
    hdrs = ["functions.h"],
    deps = [
        ":tape",
        "//base:profile",
        "//base:status",
        "//ops:box_sets",
        "//ops:dropout",
        "//ops:elementwise",
        "//ops:frames",
        "//ops:gather",
        "//ops:heatmaps",
        "//ops:log_odds",
        "//ops:max_pool",
        "//ops:mean_pool",
        "//ops:response_norm",
        "//ops:roi_align",
        "//ops:roi_pool",
        "//ops:upsample",
        "//ops:used_rows",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "head",
    hdrs = ["head.h"],
    deps = [
        ":objective",
        ":tape",
        "//anchors:proposals",
        "//ops:box_sets",
        "//ops:box_targets",
        "//ops:detections",
        "//sampling:minibatch",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "model",
    srcs = ["model.cc"],
    hdrs = ["model.h"],
    deps = [
        ":body",
        ":box_head",
        ":head",
        ":model_proto",
        ":objective",
        ":parameters",
        ":rpn",
        ":to_objects",
        "//base:profile",
        "//base:status",
        "//data:roidb_proto",
        "//ops:rows",
        "//sampling:minibatch",
        "//sampling:roi_sampling",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "model_file",
    srcs = ["model_file.cc"],
    hdrs = ["model_file.h"],
    deps = [
        ":builder",
        ":config_text",
        ":model",
        ":transfer",
        "//base:profile",
        "//base:status",
        "//tensor:safetensors",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "objective",
    srcs = ["objective.cc"],
    hdrs = ["objective.h"],
    deps = [
        ":tape",
        "//base:status",
        "//ops:box_targets",
        "//ops:elementwise",
        "//ops:loss",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "parameters",
    srcs = ["parameters.cc"],
    hdrs = ["parameters.h"],
    deps = [
        ":tape",
        "//base:parallel",
        "//base:random",
        "//base:status",
        "//tensor",
        "//tensor:safetensors",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "resnet",
    srcs = ["resnet.cc"],
    hdrs = ["resnet.h"],
    deps = [
        ":body",
        ":conv_layer",
        ":functions",
        ":model_proto",
        ":parameters",
        ":trunk",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "rpn",
    srcs = ["rpn.cc"],
    hdrs = ["rpn.h"],
    deps = [
        ":body",
        ":conv_layer",
        ":functions",
        ":model_proto",
        ":objective",
        ":parameters",
        "//anchors:anchor_grid",
        "//anchors:anchor_targets",
        "//anchors:proposals",
        "//base:profile",
        "//base:status",
        "//ops:elementwise",
        "//ops:frames",
        "//sampling:minibatch",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "tape",
    srcs = ["tape.cc"],
    hdrs = ["tape.h"],
    deps = [
        "//base:profile",
        "//base:status",
        "//ops:elementwise",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "fit_to_data",
    srcs = ["fit_to_data.cc"],
    hdrs = ["fit_to_data.h"],
    deps = [
        ":model_proto",
        "//data:keypoints",
        "//data:rle",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "presets",
    srcs = ["presets.cc"],
    hdrs = ["presets.h"],
    deps = [
        ":config_text",
        ":model_proto",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "model_test",
    deps = [
        ":builder",
        ":config_text",
        ":conv_layer",
        ":fit_to_data",
        ":functions",
        ":model",
        ":model_file",
        ":presets",
        "//base:testing",
        "//data:records",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "parity_test",
    data = glob(["testdata/parity_*.safetensors"]),
    deps = [
        ":builder",
        ":config_text",
        ":labels",
        ":presets",
        "//base:testing",
        "//data:raster",
        "//sampling:pack",
        "//sampling:preprocessor",
        "//tensor:testing",
    ],
)

frcnn_library(
    name = "mlp",
    srcs = ["mlp.cc"],
    hdrs = ["mlp.h"],
    deps = [
        ":conv_layer",
        ":functions",
        ":model_proto",
        ":parameters",
        ":trunk",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "pooler",
    srcs = ["pooler.cc"],
    hdrs = ["pooler.h"],
    deps = [
        ":body",
        ":functions",
        ":model_proto",
        ":tape",
        "//base:profile",
        "//base:status",
        "//ops:box_sets",
        "//ops:roi_align",
        "//ops:roi_pool",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "vgg",
    srcs = ["vgg.cc"],
    hdrs = ["vgg.h"],
    deps = [
        ":body",
        ":conv_layer",
        ":functions",
        ":model_proto",
        ":parameters",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "trunk",
    hdrs = ["trunk.h"],
    deps = [
        ":tape",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "classic_test",
    data = ["testdata/classic.safetensors"],
    deps = [
        ":config_text",
        ":mlp",
        ":pooler",
        ":resnet",
        ":vgg",
        "//base:testing",
        "//tensor:testing",
    ],
)

frcnn_library(
    name = "labels",
    srcs = ["labels.cc"],
    hdrs = ["labels.h"],
    deps = [
        ":model_proto",
        "//sampling:keypoint_layout",
        "//sampling:minibatch",
    ],
)

frcnn_library(
    name = "deconv_layer",
    srcs = ["deconv_layer.cc"],
    hdrs = ["deconv_layer.h"],
    deps = [
        ":parameters",
        ":tape",
        "//base:profile",
        "//base:status",
        "//ops:conv",
        "//ops:elementwise",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "tower",
    srcs = ["tower.cc"],
    hdrs = ["tower.h"],
    deps = [
        ":body",
        ":conv_layer",
        ":functions",
        ":pooler",
        "//base:status",
        "//ops:detections",
        "//ops:rows",
        "//ops:used_rows",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "mask_head",
    srcs = ["mask_head.cc"],
    hdrs = ["mask_head.h"],
    deps = [
        ":deconv_layer",
        ":head",
        ":model_proto",
        ":parameters",
        ":tower",
        "//base:status",
        "//ops:class_logits",
        "//ops:mask_targets",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "keypoint_head",
    srcs = ["keypoint_head.cc"],
    hdrs = ["keypoint_head.h"],
    deps = [
        ":deconv_layer",
        ":functions",
        ":head",
        ":labels",
        ":model_proto",
        ":parameters",
        ":tower",
        "//base:status",
        "//ops:heatmaps",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "paste_mask",
    srcs = ["paste_mask.cc"],
    hdrs = ["paste_mask.h"],
    deps = [
        "//data:roidb_proto",
        "//data:transform",
        "//geometry:box",
        "//ops:resize",
    ],
)

frcnn_library(
    name = "to_objects",
    srcs = ["to_objects.cc"],
    hdrs = ["to_objects.h"],
    deps = [
        ":head",
        ":labels",
        ":model_proto",
        ":paste_mask",
        "//base:parallel",
        "//base:profile",
        "//base:status",
        "//data:records",
        "//data:roidb_proto",
        "//sampling:minibatch",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "draw_detections",
    srcs = ["draw_detections.cc"],
    hdrs = ["draw_detections.h"],
    deps = [
        ":model_proto",
        "//data:draw",
        "//data:pixels",
        "//data:roidb_proto",
    ],
)

frcnn_library(
    name = "link",
    srcs = ["link.cc"],
    hdrs = ["link.h"],
    deps = [
        ":body",
        ":functions",
        "//base:status",
        "//ops:frames",
    ],
)

frcnn_library(
    name = "inflate",
    srcs = ["inflate.cc"],
    hdrs = ["inflate.h"],
    deps = [
        ":model_proto",
        "//base:random",
        "//tensor",
    ],
)

frcnn_library(
    name = "transfer",
    srcs = ["transfer.cc"],
    hdrs = ["transfer.h"],
    deps = [
        ":inflate",
        ":labels",
        ":model",
        "//base:status",
        "//data:records",
        "//tensor:safetensors",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "torchvision",
    srcs = ["torchvision.cc"],
    hdrs = ["torchvision.h"],
    deps = [
        ":builder",
        ":config_text",
        ":model",
        "//base:status",
        "//tensor:safetensors",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "video_detector",
    srcs = ["video_detector.cc"],
    hdrs = ["video_detector.h"],
    deps = [
        ":model",
        ":to_objects",
        "//base:status",
        "//data:roidb_proto",
        "//ops:roi_align",
        "//sampling:minibatch",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "heads_test",
    size = "medium",
    srcs = [
        "clips_test.cc",
        "heads_test.cc",
        "transfer_test.cc",
    ],
    deps = [
        ":builder",
        ":config_text",
        ":fit_to_data",
        ":heads_testing",
        ":inflate",
        ":model_file",
        ":paste_mask",
        ":presets",
        ":to_objects",
        ":torchvision",
        ":video_detector",
        "//base:testing",
        "//ops:box_testing",
        "//ops:device_testing",
        "//ops:elementwise",
        "//tensor:testing",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "heads_testing",
    testonly = True,
    hdrs = ["heads_testing.h"],
    deps = [
        ":builder",
        ":config_text",
        ":fit_to_data",
        ":labels",
        ":presets",
        "//base:testing",
        "//data:rle",
        "//data:shapes",
        "//sampling:loader",
        "//tensor:testing",
    ],
)
