load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "allocator",
    srcs = ["allocator.cc"],
    hdrs = ["allocator.h"],
)

frcnn_library(
    name = "tensor",
    srcs = ["tensor.cc"],
    hdrs = ["tensor.h"],
    deps = [
        ":allocator",
        "//base:parallel",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    deps = [
        ":tensor",
        "//base:random",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "safetensors",
    srcs = ["safetensors.cc"],
    hdrs = ["safetensors.h"],
    deps = [
        ":tensor",
        "//base:file",
        "//base:status",
        "//third_party:absl",
        "//third_party:eigen",
        "//third_party:json",
    ],
)

frcnn_test(
    name = "tensor_test",
    deps = [
        ":allocator",
        ":safetensors",
        ":tensor",
        "//base:file",
        "//base:random",
        "//base:testing",
    ],
)
