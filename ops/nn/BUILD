load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "extent",
    hdrs = ["extent.h"],
    deps = [
        "//base:status",
        "//tensor",
    ],
)

frcnn_library(
    name = "floats",
    hdrs = ["cpu/floats-inl.h"],
    visibility = ["//visibility:private"],
    deps = ["//ops:simd", "//third_party:highway"],
)

frcnn_library(
    name = "add_rows",
    srcs = ["cpu/add_rows.cc"],
    hdrs = ["cpu/add_rows.h"],
    visibility = ["//visibility:private"],
    deps = [":floats"],
)

frcnn_library(
    name = "cpu_conv",
    srcs = [
        "cpu/direct_conv.cc",
        "cpu/filter_matrix.cc",
        "cpu/gemm.cc",
        "cpu/tasks.cc",
        "cpu/winograd_conv.cc",
        "cpu/winograd_transforms.cc",
    ],
    hdrs = [
        "cpu/correlation.h",
        "cpu/direct_conv.h",
        "cpu/filter_matrix.h",
        "cpu/gemm.h",
        "cpu/tasks.h",
        "cpu/winograd_conv.h",
        "cpu/winograd_transforms.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":elementwise",
        ":extent",
        ":floats",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "conv",
    srcs = ["cpu/conv.cc"],
    hdrs = ["conv.h"],
    deps = [
        ":cpu_conv",
        ":extent",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "elementwise",
    srcs = ["cpu/elementwise.cc"],
    hdrs = ["elementwise.h"],
    deps = [
        ":add_rows",
        ":floats",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "gather",
    srcs = ["cpu/gather.cc"],
    hdrs = ["gather.h"],
    deps = [
        ":add_rows",
        ":extent",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "loss",
    srcs = ["cpu/loss.cc"],
    hdrs = [
        "loss.h",
        "loss_logic.h",
    ],
    deps = [
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "max_pool",
    srcs = ["cpu/max_pool.cc"],
    hdrs = ["max_pool.h"],
    deps = [
        ":extent",
        ":floats",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "update",
    srcs = ["cpu/update.cc"],
    hdrs = ["update.h"],
    deps = [
        ":floats",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "upsample",
    srcs = ["cpu/upsample.cc"],
    hdrs = ["upsample.h"],
    deps = [
        ":add_rows",
        ":extent",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "conv_test",
    deps = [
        ":conv",
        "//base:parallel",
        "//base:random",
        "//base:testing",
        "//ops:simd_testing",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "layer_ops_test",
    deps = [
        ":elementwise",
        ":gather",
        ":max_pool",
        ":upsample",
        "//base:testing",
        "//ops:simd_testing",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "loss_test",
    deps = [
        ":loss",
        "//base:testing",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "update_test",
    deps = [
        ":update",
        "//base:testing",
        "//ops:simd_testing",
        "//tensor:testing",
    ],
)
