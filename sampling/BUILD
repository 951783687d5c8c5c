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
        ":image_order",
        ":minibatch",
        ":preprocessor",
        ":sampling_proto",
        "//base:parallel",
        "//base:random",
        "//base:status",
        "//data:image",
        "//data:records",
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
    srcs = ["prefetcher.cc"],
    hdrs = ["prefetcher.h"],
    deps = [
        ":minibatch",
        "//base:parallel",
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
