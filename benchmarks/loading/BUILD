load("//tools:cc.bzl", "frcnn_binary")

frcnn_binary(
    name = "load_labels",
    srcs = ["load_labels.cc"],
    deps = ["//data:dataset"],
)

frcnn_binary(
    name = "load_batches",
    srcs = ["load_batches.cc"],
    deps = [
        "//base:parallel",
        "//base:status",
        "//data:dataset",
        "//sampling:loader",
    ],
)
