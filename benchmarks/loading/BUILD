load("//tools:cc.bzl", "frcnn_binary")

frcnn_binary(
    name = "load_labels",
    srcs = ["load_labels.cc"],
    deps = ["//data:dataset"],
)
