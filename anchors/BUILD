load("//tools:cc.bzl", "frcnn_library", "frcnn_test")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

# The whole package. It needs no image or dense-arithmetic library.
frcnn_library(
    name = "anchors",
    deps = [
        ":anchor_grid",
        ":anchor_targets",
        ":classic_layers",
        ":proposals",
    ],
)

frcnn_proto(
    name = "anchors_proto",
    src = "anchors.proto",
)

frcnn_library(
    name = "anchor_grid",
    srcs = ["anchor_grid.cc"],
    hdrs = ["anchor_grid.h"],
    deps = [
        ":anchors_proto",
        "//base:status",
        "//geometry:box",
        "//ops:tile_boxes",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "anchor_targets",
    srcs = ["anchor_targets.cc"],
    hdrs = ["anchor_targets.h"],
    deps = [
        ":anchor_grid",
        ":anchors_proto",
        "//base:random",
        "//base:status",
        "//ops:balanced_sample",
        "//ops:box_sets",
        "//ops:box_targets",
        "//ops:match",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "proposals",
    srcs = ["proposals.cc"],
    hdrs = ["proposals.h"],
    deps = [
        ":anchor_grid",
        ":anchors_proto",
        "//base:status",
        "//ops:box_sets",
        "//ops:decode_boxes",
        "//ops:nms",
        "//ops:rows",
        "//ops:small_boxes",
        "//ops:top_k",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "classic_layers_test",
    data = [
        "testdata/anchor_targets.json",
        "testdata/proposals.json",
    ],
    deps = [
        ":classic_layers",
        "//base:file",
        "//base:testing",
        "//ops:classic_boxes",
        "//ops:golden_testing",
        "//tensor:testing",
        "//third_party:json",
    ],
)

frcnn_library(
    name = "classic_layers",
    srcs = ["classic_layers.cc"],
    hdrs = ["classic_layers.h"],
    deps = [
        ":anchor_grid",
        ":anchor_targets",
        ":anchors_proto",
        ":proposals",
        "//base:status",
        "//geometry:box_coder",
        "//ops:classic_boxes",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "anchors_test",
    deps = [
        ":anchor_grid",
        ":anchor_targets",
        ":proposals",
        "//base:testing",
        "//ops:box_testing",
        "//third_party:protobuf",
    ],
)
