load("//tools:cc.bzl", "frcnn_library")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

frcnn_proto(
    name = "sampling_proto",
    src = "sampling.proto",
)

frcnn_library(
    name = "image_order",
    hdrs = ["image_order.h"],
    deps = ["//base:random"],
)

frcnn_library(
    name = "loader",
    hdrs = ["loader.h"],
    deps = [
        ":image_order",
        ":minibatch",
        ":preprocessor",
        ":sampling_proto",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "minibatch",
    hdrs = ["minibatch.h"],
    deps = [
        "//data:transform",
        "//ops:box_sets",
        "//tensor",
    ],
)

frcnn_library(
    name = "prefetcher",
    hdrs = ["prefetcher.h"],
    deps = [
        ":minibatch",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "preprocessor",
    hdrs = ["preprocessor.h"],
    deps = [
        ":minibatch",
        ":sampling_proto",
        "//base:random",
        "//data:pixels",
        "//data:transform",
        "//ops:resize",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "roi_sampling",
    hdrs = ["roi_sampling.h"],
    deps = [
        ":sampling_proto",
        "//geometry:box_coder",
        "//ops:box_sets",
        "//ops:box_targets",
        "//tensor",
        "//third_party:absl",
    ],
)
