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
        ":device",
        ":dtype",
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

frcnn_library(
    name = "dtype",
    hdrs = ["dtype.h"],
    deps = [
        "//base:host_device",
    ],
)

frcnn_library(
    name = "memory_kernels",
    hdrs = ["memory_kernels.h"],
    deps = [
        "//base:host_device",
    ],
)

frcnn_library(
    name = "device",
    srcs = ["device.cc"],
    hdrs = ["device.h"],
    deps = [
        ":allocator",
        ":dtype",
        ":memory_kernels",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "step_cache",
    srcs = ["step_cache.cc"],
    hdrs = ["step_cache.h"],
    deps = [
        ":device",
        ":tensor",
        "//base:status",
        "//third_party:absl",
    ],
)
