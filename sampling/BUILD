load("//tools:cc.bzl", "frcnn_library", "frcnn_test")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

frcnn_proto(
    name = "sampling_proto",
    src = "sampling.proto",
)

frcnn_library(
    name = "image_order",
    srcs = ["image_order.cc"],
    hdrs = ["image_order.h"],
    deps = [
        "//base:random",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "loader",
    srcs = ["loader.cc"],
    hdrs = ["loader.h"],
    deps = [
        ":clips",
        ":image_order",
        ":minibatch",
        ":pack",
        ":preprocessor",
        ":sampling_proto",
        "//base:parallel",
        "//base:random",
        "//base:status",
        "//data:image",
        "//data:roidb_proto",
        "//tensor:device",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "minibatch",
    hdrs = ["minibatch.h"],
    deps = [
        ":keypoint_layout",
        "//data:records",
        "//data:transform",
        "//ops:box_sets",
        "//ops:object_masks",
        "//tensor",
    ],
)

frcnn_library(
    name = "prefetcher",
    srcs = ["prefetcher.cc"],
    hdrs = ["prefetcher.h"],
    deps = [
        ":minibatch",
        "//base:parallel",
        "//base:profile",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "preprocessor",
    srcs = ["preprocessor.cc"],
    hdrs = ["preprocessor.h"],
    deps = [
        ":minibatch",
        ":sampling_proto",
        "//base:parallel",
        "//base:random",
        "//base:status",
        "//data:pixels",
        "//data:transform",
        "//ops:resize",
        "//tensor:device",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "roi_sampling",
    srcs = ["roi_sampling.cc"],
    hdrs = ["roi_sampling.h"],
    deps = [
        ":sampling_proto",
        "//base:random",
        "//base:status",
        "//geometry:box_coder",
        "//ops:balanced_sample",
        "//ops:box_sets",
        "//ops:box_targets",
        "//ops:match",
        "//ops:rows",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "loader_test",
    deps = [
        ":loader",
        ":prefetcher",
        ":preprocessor",
        "//base:testing",
        "//data:image",
        "//data:records",
        "//ops:box_testing",
        "//tensor:testing",
        "//third_party:protobuf",
    ],
)

frcnn_test(
    name = "sampling_test",
    deps = [
        ":image_order",
        ":prefetcher",
        ":roi_sampling",
        "//base:parallel",
        "//base:testing",
        "//ops:box_testing",
    ],
)

frcnn_library(
    name = "pack",
    srcs = ["pack.cc"],
    hdrs = ["pack.h"],
    deps = [
        ":keypoint_layout",
        ":minibatch",
        "//data:raster",
        "//data:records",
        "//data:rle",
        "//data:roidb_proto",
        "//geometry:box",
        "//ops:box_sets",
        "//ops:object_masks",
    ],
)

frcnn_library(
    name = "roidb_targets",
    srcs = ["roidb_targets.cc"],
    hdrs = ["roidb_targets.h"],
    deps = [
        ":pack",
        ":roi_sampling",
        ":sampling_proto",
        "//base:status",
        "//data:roidb_proto",
        "//ops:normalize_deltas",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "classic_blobs",
    srcs = ["classic_blobs.cc"],
    hdrs = ["classic_blobs.h"],
    deps = [
        ":minibatch",
        ":pack",
        ":roi_sampling",
        ":sampling_proto",
        "//base:status",
        "//data:roidb_proto",
        "//geometry:box_coder",
        "//ops:box_targets",
        "//ops:classic_boxes",
        "//ops:layout",
        "//ops:normalize_deltas",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "classic_blobs_test",
    data = [
        "testdata/minibatch.safetensors",
        "testdata/roidb_targets.json",
    ],
    deps = [
        ":classic_blobs",
        ":loader",
        ":roidb_targets",
        "//base:file",
        "//base:testing",
        "//data:image",
        "//data:proposals",
        "//data:records",
        "//ops:box_testing",
        "//ops:golden_testing",
        "//ops:rows",
        "//tensor:safetensors",
        "//third_party:json",
    ],
)

frcnn_library(
    name = "keypoint_layout",
    srcs = ["keypoint_layout.cc"],
    hdrs = ["keypoint_layout.h"],
    deps = [
        "//data:keypoints",
    ],
)

frcnn_library(
    name = "clips",
    srcs = ["clips.cc"],
    hdrs = ["clips.h"],
    deps = [
        "//data:roidb_proto",
        "//data/video:sequences",
    ],
)

frcnn_test(
    name = "labels_test",
    deps = [
        ":clips",
        ":loader",
        ":pack",
        "//base:testing",
        "//data:image",
        "//data:records",
        "//data:shapes",
        "//ops:mask_targets",
        "//third_party:protobuf",
    ],
)
