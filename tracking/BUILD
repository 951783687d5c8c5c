load("//tools:cc.bzl", "frcnn_library", "frcnn_test")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

frcnn_proto(
    name = "tracking_proto",
    src = "tracking.proto",
)

frcnn_library(
    name = "tracking",
    srcs = [
        "costs.cc",
        "linker.cc",
        "tracker.cc",
    ],
    hdrs = [
        "costs.h",
        "linker.h",
        "tracker.h",
    ],
    deps = [
        ":tracking_proto",
        "//base:parallel",
        "//base:status",
        "//data:records",
        "//data:roidb_proto",
        "//data/video:sequences",
        "//geometry:box",
        "//geometry/matching:assignment",
        "//geometry/matching:touching",
        "//third_party:absl",
        "//third_party:eigen",
    ],
)

frcnn_test(
    name = "tracking_test",
    deps = [
        ":tracking",
        "//base:random",
        "//base:testing",
        "//data:records",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)
