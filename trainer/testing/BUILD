load("//tools:cc.bzl", "frcnn_library")

package(
    default_testonly = True,
    default_visibility = ["//trainer:__subpackages__"],
)

frcnn_library(
    name = "small_run",
    srcs = ["small_run.cc"],
    hdrs = ["small_run.h"],
    deps = [
        "//base:parallel",
        "//base:testing",
        "//data:dataset",
        "//models:builder",
        "//models:config_text",
        "//tensor:safetensors",
        "//tensor:testing",
        "//third_party:absl",
        "//trainer:alternating",
        "//trainer:recipe",
        "//trainer:training",
    ],
)

frcnn_library(
    name = "command_fixture",
    srcs = ["command_fixture.cc"],
    hdrs = ["command_fixture.h"],
    deps = [
        "//base:file",
        "//base:testing",
        "//data:shapes",
        "//third_party:absl",
    ],
)
