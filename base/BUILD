load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    deps = [
        ":status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "host_device",
    hdrs = ["host_device.h"],
)

frcnn_library(
    name = "parallel",
    srcs = [
        "parallel.cc",
        "thread_team.cc",
    ],
    hdrs = [
        "parallel.h",
        "thread_team.h",
    ],
    linkopts = ["-pthread"],
    deps = ["//third_party:absl"],
)

frcnn_library(
    name = "profile",
    srcs = ["profile.cc"],
    hdrs = ["profile.h"],
    deps = ["//third_party:absl"],
)

frcnn_library(
    name = "random",
    hdrs = ["random.h"],
    deps = [":host_device"],
)

frcnn_library(
    name = "status",
    hdrs = ["status.h"],
    deps = ["//third_party:absl"],
)

frcnn_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    deps = [
        ":status",
        "//third_party:gtest",
    ],
)

frcnn_test(
    name = "base_test",
    deps = [
        ":file",
        ":parallel",
        ":profile",
        ":random",
        ":testing",
    ],
)
