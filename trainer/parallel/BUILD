load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "batch_share",
    srcs = ["batch_share.cc"],
    hdrs = ["batch_share.h"],
    deps = [
        "//base:parallel",
    ],
)

frcnn_library(
    name = "detect_together",
    srcs = ["detect_together.cc"],
    hdrs = ["detect_together.h"],
    deps = [
        ":process_group",
        "//base:status",
        "//third_party:absl",
        "//trainer:evaluate",
    ],
)

frcnn_library(
    name = "mpi_group",
    srcs = ["mpi_group.cc"],
    hdrs = ["mpi_group.h"],
    deps = [
        ":mpi_library",
        ":process_group",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "mpi_library",
    srcs = ["mpi_library.cc"],
    hdrs = ["mpi_library.h"],
    # Only MPI's header is used, so the linker must drop its library.
    linkopts = [
        "-ldl",
        "-Wl,--as-needed",
    ],
    visibility = ["//visibility:private"],
    deps = [
        "//base:status",
        "//third_party:absl",
        "//third_party:mpi",
    ],
)

frcnn_library(
    name = "process_group",
    srcs = ["process_group.cc"],
    hdrs = ["process_group.h"],
    deps = [
        "//ops:accelerator",
    ],
)

frcnn_library(
    name = "replicas",
    srcs = ["replicas.cc"],
    hdrs = ["replicas.h"],
    deps = [
        ":process_group",
        "//base:status",
        "//models:objective",
        "//models:parameters",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "parallel_test",
    size = "medium",
    data = ["//trainer:mpiexec"],
    tags = ["cpu:2"],
    deps = [
        ":batch_share",
        ":mpi_group",
        "//base:file",
        "//base:testing",
        "//ops:simulated_device",
        "//third_party:absl",
        "//trainer/testing:small_run",
    ],
)
