load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "box",
    hdrs = ["box.h"],
    deps = ["//base:host_device"],
)

frcnn_library(
    name = "box_coder",
    hdrs = ["box_coder.h"],
    deps = [
        ":box",
        "//base:host_device",
    ],
)

frcnn_library(
    name = "pyramid",
    hdrs = ["pyramid.h"],
    deps = [
        ":box",
        "//base:host_device",
    ],
)

frcnn_library(
    name = "tube",
    hdrs = ["tube.h"],
    deps = [
        ":box",
        "//base:host_device",
    ],
)

frcnn_test(
    name = "geometry_test",
    deps = [
        ":box",
        ":box_coder",
        ":pyramid",
        ":tube",
    ],
)
