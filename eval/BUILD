load("//tools:cc.bzl", "frcnn_binary", "frcnn_library", "frcnn_test")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

frcnn_proto(
    name = "options_proto",
    src = "options.proto",
)

frcnn_library(
    name = "detections",
    hdrs = ["detections.h"],
    deps = ["//data:roidb_proto"],
)

frcnn_library(
    name = "internal",
    srcs = [
        "internal/curve.cc",
        "internal/ranking.cc",
    ],
    hdrs = [
        "internal/curve.h",
        "internal/overlap.h",
        "internal/ranking.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":detections",
        "//base:parallel",
        "//base:status",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "coco",
    srcs = ["coco.cc"],
    hdrs = ["coco.h"],
    deps = [
        ":detections",
        ":internal",
        ":options_proto",
        "//base:parallel",
        "//base:status",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "voc",
    srcs = ["voc.cc"],
    hdrs = ["voc.h"],
    deps = [
        ":detections",
        ":internal",
        ":options_proto",
        "//base:status",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    deps = [
        ":coco",
        ":detections",
        ":options_proto",
        ":voc",
        "//base:status",
        "//data:roidb_proto",
        "//third_party:absl",
        "//third_party:json",
    ],
)

frcnn_test(
    name = "eval_test",
    data = [
        "testdata/boxes.txtpb",
        "testdata/boxes_scores.txt",
    ],
    deps = [
        ":coco",
        ":report",
        ":voc",
        "//base:file",
        "//base:parallel",
        "//base:testing",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

frcnn_test(
    name = "published_test",
    # It reads a folder that the caller names.
    tags = [
        "external",
        "local",
        "manual",
    ],
    deps = [
        ":coco",
        ":voc",
        "//base:testing",
        "//data:coco_results",
        "//data:dataset",
    ],
)

frcnn_binary(
    name = "time_coco",
    srcs = ["time_coco.cc"],
    visibility = ["//visibility:private"],
    deps = [
        ":report",
        "//base:status",
        "//data:coco_results",
        "//data:dataset",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "recall",
    srcs = ["recall.cc"],
    hdrs = ["recall.h"],
    deps = [
        ":detections",
        ":internal",
        "//base:parallel",
        "//base:status",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "recall_test",
    deps = [
        ":recall",
        "//base:testing",
        "//data:records",
    ],
)
