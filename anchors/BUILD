load("//tools:cc.bzl", "frcnn_library")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

# The whole package. It needs no image or dense-arithmetic library.
frcnn_library(
    name = "anchors",
    deps = [
        ":anchor_grid",
        ":anchor_targets",
        ":proposals",
    ],
)

frcnn_proto(
    name = "anchors_proto",
    src = "anchors.proto",
)

frcnn_library(
    name = "anchor_grid",
    hdrs = ["anchor_grid.h"],
    deps = [
        ":anchors_proto",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "anchor_targets",
    hdrs = ["anchor_targets.h"],
    deps = [
        ":anchor_grid",
        ":anchors_proto",
        "//ops:box_sets",
        "//ops:box_targets",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "proposals",
    hdrs = ["proposals.h"],
    deps = [
        ":anchor_grid",
        ":anchors_proto",
        "//ops:box_sets",
        "//tensor",
        "//third_party:absl",
    ],
)
