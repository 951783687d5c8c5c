load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "assignment",
    srcs = ["assignment.cc"],
    hdrs = ["assignment.h"],
)

frcnn_library(
    name = "touching",
    srcs = ["touching.cc"],
    hdrs = ["touching.h"],
    deps = [
        "//geometry:box",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "matching_test",
    deps = [
        ":assignment",
        ":touching",
        "//base:random",
    ],
)
