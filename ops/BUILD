load("//tools:cc.bzl", "frcnn_library")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "balanced_sample",
    hdrs = ["balanced_sample.h"],
    deps = [
        ":box_sets",
        "//base:random",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "box_sets",
    hdrs = ["box_sets.h"],
    deps = ["//tensor"],
)

frcnn_library(
    name = "box_targets",
    hdrs = ["box_targets.h"],
    deps = [
        ":box_sets",
        ":match",
        "//geometry:box_coder",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "decode_boxes",
    hdrs = ["decode_boxes.h"],
    deps = [
        "//geometry:box_coder",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "detections",
    hdrs = ["detections.h"],
    deps = [
        ":box_sets",
        "//geometry:box_coder",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "match",
    hdrs = ["match.h"],
    deps = [
        ":box_sets",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "nms",
    hdrs = ["nms.h"],
    deps = [
        ":box_sets",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "resize",
    hdrs = ["resize.h"],
    deps = [
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "roi_align",
    hdrs = ["roi_align.h"],
    deps = [
        ":box_sets",
        "//geometry:pyramid",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "rows",
    hdrs = ["rows.h"],
    deps = [
        ":box_sets",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "simd",
    hdrs = ["simd.h"],
)

frcnn_library(
    name = "simd_testing",
    testonly = True,
    srcs = ["simd_testing.cc"],
    hdrs = ["simd_testing.h"],
    deps = [
        ":simd",
        "//third_party:absl",
        "//third_party:gtest",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "tile_boxes",
    hdrs = ["tile_boxes.h"],
    deps = [
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "top_k",
    hdrs = ["top_k.h"],
    deps = [
        "//tensor",
        "//third_party:absl",
    ],
)
