load("//tools:cc.bzl", "frcnn_library", "frcnn_test")
load("//tools:cuda.bzl", "frcnn_cuda_library")

# Without a toolkit, //... skips all targets here but :cuda, :open and :absent.

frcnn_library(
    name = "cuda",
    hdrs = ["open.h"],
    visibility = ["//visibility:public"],
    deps = [":open"] + select({
        "//third_party:has_cuda": [":device"],
        "//conditions:default": [":absent"],
    }),
)

frcnn_library(
    name = "open",
    hdrs = ["open.h"],
    deps = [
        "//ops:accelerator",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "absent",
    srcs = ["absent.cc"],
    deps = [
        ":open",
    ],
)

frcnn_library(
    name = "device",
    srcs = ["open.cc"],
    deps = [
        ":convolver",
        ":launchers",
        ":multiplier",
        ":nccl_group",
        ":open",
        ":runtime",
        "//base:status",
        "//third_party:cudart",
    ],
)

frcnn_library(
    name = "library",
    hdrs = ["library.h"],
    linkopts = ["-ldl"],
    deps = [
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "runtime",
    hdrs = ["runtime.h"],
    deps = [
        "//third_party:absl",
        "//third_party:cudart",
    ],
)

frcnn_cuda_library(
    name = "launchers",
    srcs = [
        "instance_kernels.cu",
        "layer_kernels.cu",
        "region_kernels.cu",
        "sort.cu",
    ],
    hdrs = [
        "grid.h",
        "launchers.h",
    ],
    deps = [
        "//ops:instance_kernels",
        "//ops:kernel_list",
        "//ops:launch",
        "//ops:layer_kernels",
        "//ops:region_kernels",
        "//third_party:cudart",
    ],
)

frcnn_library(
    name = "convolver",
    srcs = [
        "conv_graph.cc",
        "conv_planner.cc",
        "convolver.cc",
        "cudnn.cc",
    ],
    hdrs = [
        "conv_graph.h",
        "conv_planner.h",
        "convolver.h",
        "cudnn.h",
    ],
    # cuDNN before 9.8 needs the handle that later ones deprecate.
    copts = ["-Wno-deprecated-declarations"],
    deps = [
        ":library",
        "//base:status",
        "//ops:accelerator",
        "//third_party:absl",
        "//third_party:cudart",
    ],
)

frcnn_library(
    name = "multiplier",
    srcs = ["multiplier.cc"],
    hdrs = ["multiplier.h"],
    deps = [
        ":library",
        "//base:status",
        "//ops:accelerator",
        "//third_party:absl",
        "//third_party:cudart",
    ],
)

frcnn_library(
    name = "nccl_group",
    srcs = ["nccl_group.cc"],
    hdrs = ["nccl_group.h"],
    deps = [
        ":library",
        ":runtime",
        "//base:status",
        "//ops:accelerator",
        "//third_party:absl",
        "//third_party:cudart",
    ],
)

frcnn_test(
    name = "libraries_test",
    deps = [
        ":convolver",
        ":cuda",
        ":multiplier",
        "//base:testing",
        "//third_party:eigen",
    ],
)
