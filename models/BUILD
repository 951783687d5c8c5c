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
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "box_head",
    srcs = ["box_head.cc"],
    hdrs = ["box_head.h"],
    deps = [
        ":body",
        ":conv_layer",
        ":functions",
        ":head",
        ":model_proto",
        ":parameters",
        "//base:status",
        "//geometry:box_coder",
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
        ":model",
        ":model_proto",
        ":resnet",
        "//base:status",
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
        "//base:status",
        "//ops:box_sets",
        "//ops:gather",
        "//ops:max_pool",
        "//ops:roi_align",
        "//ops:upsample",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "head",
    hdrs = ["head.h"],
    deps = [
        ":objective",
        ":tape",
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
        "//base:status",
        "//data:records",
        "//data:roidb_proto",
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
        "//base:status",
        "//data:records",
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
        "//base:status",
        "//sampling:minibatch",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "tape",
    srcs = ["tape.cc"],
    hdrs = ["tape.h"],
    deps = [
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
    data = glob(["testdata/*.safetensors"]),
    deps = [
        ":builder",
        ":config_text",
        ":presets",
        "//base:testing",
        "//sampling:preprocessor",
        "//tensor:testing",
    ],
)
