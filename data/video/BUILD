load("//tools:cc.bzl", "frcnn_library")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "mot_text",
    srcs = ["mot_text.cc"],
    hdrs = ["mot_text.h"],
    deps = [
        "//base:file",
        "//base:status",
        "//data:records",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "frame_files",
    srcs = ["frame_files.cc"],
    hdrs = ["frame_files.h"],
    deps = [
        "//base:status",
        "//data:folder",
        "//data:image_file",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "mot",
    srcs = ["mot.cc"],
    hdrs = ["mot.h"],
    deps = [
        ":frame_files",
        ":mot_text",
        "//base:file",
        "//base:status",
        "//data:folder",
        "//data:notes",
        "//data:records",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "sequences",
    srcs = ["sequences.cc"],
    hdrs = ["sequences.h"],
    deps = [
        "//data:roidb_proto",
    ],
)
