load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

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
        "//data:text",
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
        "//data:text",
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

frcnn_library(
    name = "partial_file",
    srcs = ["partial_file.cc"],
    hdrs = ["partial_file.h"],
    deps = [
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "track_writer",
    srcs = ["track_writer.cc"],
    hdrs = ["track_writer.h"],
    deps = [
        ":mot_text",
        ":partial_file",
        "//base:status",
        "//data:coco_json",
        "//data:coco_results",
        "//data:folder",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "track_results",
    srcs = ["track_results.cc"],
    hdrs = ["track_results.h"],
    deps = [
        ":mot",
        ":mot_text",
        ":sequences",
        "//base:status",
        "//data:coco",
        "//data:folder",
        "//data:notes",
        "//data:records",
        "//data:roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "quiet_codecs",
    hdrs = ["quiet_codecs.h"],
    deps = [
        "//third_party:opencv",
    ],
)

frcnn_library(
    name = "frame_source",
    srcs = ["frame_source.cc"],
    hdrs = ["frame_source.h"],
    deps = [
        ":container",
        ":frame_files",
        ":quiet_codecs",
        "//base:status",
        "//data:image",
        "//data:pixels",
        "//third_party:absl",
        "//third_party:opencv",
        "//third_party:opencv_video",
    ],
)

frcnn_library(
    name = "frame_sink",
    srcs = ["frame_sink.cc"],
    hdrs = ["frame_sink.h"],
    deps = [
        ":partial_file",
        ":quiet_codecs",
        "//base:file",
        "//base:status",
        "//data:folder",
        "//data:image",
        "//data:pixels",
        "//third_party:absl",
        "//third_party:opencv",
        "//third_party:opencv_video",
    ],
)

frcnn_test(
    name = "video_test",
    deps = [
        ":container",
        ":frame_sink",
        ":frame_source",
        ":mot",
        ":mot_text",
        ":track_results",
        ":track_writer",
        "//base:file",
        "//base:random",
        "//base:testing",
        "//data:image",
        "//data:records",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "container",
    srcs = ["container.cc"],
    hdrs = ["container.h"],
)
