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
    deps = [
        "//data:roidb_proto",
    ],
)

frcnn_library(
    name = "internal",
    srcs = [
        "internal/checks.cc",
        "internal/curve.cc",
        "internal/ranking.cc",
        "internal/similarity.cc",
        "internal/track_counter.cc",
    ],
    hdrs = [
        "internal/checks.h",
        "internal/curve.h",
        "internal/overlap.h",
        "internal/ranking.h",
        "internal/similarity.h",
        "internal/track_counter.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":detections",
        ":track_counts",
        "//base:parallel",
        "//base:status",
        "//data:keypoints",
        "//data:raster",
        "//data:records",
        "//data:roidb_proto",
        "//geometry:box",
        "//geometry/matching:assignment",
        "//geometry/matching:touching",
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
        ":sigmas",
        "//base:parallel",
        "//base:status",
        "//data:keypoints",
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
    srcs = [
        "report.cc",
        "report_json.cc",
        "report_table.cc",
    ],
    hdrs = ["report.h"],
    deps = [
        ":coco",
        ":detections",
        ":mot",
        ":options_proto",
        ":pose_track",
        ":voc",
        "//base:status",
        "//data:keypoints",
        "//data:roidb_proto",
        "//data/video:sequences",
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
        ":testing",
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
        ":report",
        "//base:testing",
        "//data:coco_results",
        "//data:dataset",
        "//data/video:mot",
        "//data/video:mot_text",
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

frcnn_library(
    name = "sigmas",
    srcs = ["sigmas.cc"],
    hdrs = ["sigmas.h"],
    deps = [
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "track_counts",
    srcs = ["track_counts.cc"],
    hdrs = ["track_counts.h"],
    deps = [
        ":detections",
    ],
)

frcnn_library(
    name = "mot",
    srcs = ["mot.cc"],
    hdrs = ["mot.h"],
    deps = [
        ":detections",
        ":internal",
        ":track_counts",
        "//base:parallel",
        "//base:status",
        "//data:roidb_proto",
        "//data/video:sequences",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "pose_track",
    srcs = ["pose_track.cc"],
    hdrs = ["pose_track.h"],
    deps = [
        ":detections",
        ":internal",
        ":track_counts",
        "//base:parallel",
        "//base:status",
        "//data:records",
        "//data:roidb_proto",
        "//data/video:sequences",
        "//geometry/matching:touching",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//data:roidb_proto",
    ],
)

frcnn_test(
    name = "tasks_test",
    data = ["testdata/%s.txtpb" % name for name in [
        "animals",
        "masks",
        "people",
        "rasters",
        "tracks",
    ]],
    deps = [
        ":report",
        ":sigmas",
        ":testing",
        "//base:file",
        "//base:testing",
        "//data:raster",
        "//data:rle",
        "//third_party:protobuf",
    ],
)
