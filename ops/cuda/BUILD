load("//tools:cc.bzl", "frcnn_library")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "cuda",
    srcs = ["absent.cc"],
    hdrs = ["open.h"],
    deps = [
        "//ops:accelerator",
        "//third_party:absl",
    ],
)
