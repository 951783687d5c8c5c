load("//tools:cc.bzl", "frcnn_library", "frcnn_test")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

frcnn_proto(
    name = "roidb_proto",
    src = "roidb.proto",
)

frcnn_library(
    name = "classes",
    srcs = ["classes.cc"],
    hdrs = ["classes.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":notes",
        ":records",
        ":roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "coco",
    srcs = ["coco.cc"],
    hdrs = ["coco.h"],
    deps = [
        ":coco_json",
        ":notes",
        ":records",
        ":roidb_proto",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "coco_json",
    srcs = ["coco_json.cc"],
    hdrs = ["coco_json.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":keypoints",
        ":read_options",
        ":records",
        ":rle",
        ":roidb_proto",
        "//base:file",
        "//base:status",
        "//third_party:absl",
        "//third_party:simdjson",
    ],
)

frcnn_library(
    name = "coco_results",
    srcs = ["coco_results.cc"],
    hdrs = ["coco_results.h"],
    deps = [
        ":coco_json",
        ":proposals",
        ":records",
        ":rle",
        ":roidb_proto",
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "dataset",
    srcs = ["dataset.cc"],
    hdrs = ["dataset.h"],
    deps = [
        ":classes",
        ":layout",
        ":notes",
        ":read_options",
        ":records",
        ":roidb_proto",
        ":shapes",
        ":source",
        "//base:random",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "draw",
    srcs = ["draw.cc"],
    hdrs = ["draw.h"],
    deps = [
        ":pixels",
        ":roidb_proto",
        "//third_party:absl",
        "//third_party:opencv",
    ],
)

frcnn_library(
    name = "folder",
    srcs = ["folder.cc"],
    hdrs = ["folder.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "image",
    srcs = ["image.cc"],
    hdrs = ["image.h"],
    deps = [
        ":folder",
        ":image_file",
        ":pixels",
        ":roidb_proto",
        "//base:file",
        "//base:status",
        "//third_party:absl",
        "//third_party:opencv",
    ],
)

frcnn_library(
    name = "image_file",
    srcs = ["image_file.cc"],
    hdrs = ["image_file.h"],
    deps = [
        ":folder",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "image_finder",
    srcs = ["image_finder.cc"],
    hdrs = ["image_finder.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":folder",
        ":image_file",
        ":layout",
        ":roidb_proto",
        "//base:parallel",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "layout",
    srcs = ["layout.cc"],
    hdrs = ["layout.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":folder",
        ":image_file",
        ":notes",
        ":records",
        ":voc",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "notes",
    srcs = ["notes.cc"],
    hdrs = ["notes.h"],
    visibility = [":__subpackages__"],
    deps = [
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "pixels",
    hdrs = ["pixels.h"],
)

frcnn_library(
    name = "read_options",
    hdrs = ["read_options.h"],
)

frcnn_library(
    name = "records",
    srcs = ["records.cc"],
    hdrs = ["records.h"],
    deps = [
        ":roidb_proto",
        "//base:random",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "rle",
    srcs = ["rle.cc"],
    hdrs = ["rle.h"],
    deps = [
        ":records",
        ":roidb_proto",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "shapes",
    srcs = ["shapes.cc"],
    hdrs = ["shapes.h"],
    deps = [
        ":image",
        ":records",
        ":roidb_proto",
        "//base:parallel",
        "//base:random",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "source",
    srcs = ["source.cc"],
    hdrs = ["source.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":classes",
        ":coco",
        ":image_finder",
        ":layout",
        ":notes",
        ":read_options",
        ":records",
        ":roidb_proto",
        ":shapes",
        ":validate",
        ":voc",
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":image",
        ":roidb_proto",
        "//base:file",
        "//base:testing",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "transform",
    srcs = ["transform.cc"],
    hdrs = ["transform.h"],
    deps = [
        ":records",
        ":roidb_proto",
    ],
)

frcnn_library(
    name = "validate",
    srcs = ["validate.cc"],
    hdrs = ["validate.h"],
    deps = [
        ":image",
        ":notes",
        ":read_options",
        ":records",
        ":roidb_proto",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "voc",
    srcs = ["voc.cc"],
    hdrs = ["voc.h"],
    deps = [
        ":read_options",
        ":records",
        ":roidb_proto",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//third_party:absl",
        "//third_party:pugixml",
    ],
)

frcnn_test(
    name = "dataset_test",
    deps = [
        ":dataset",
        ":testing",
        ":validate",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "image_test",
    deps = [
        ":draw",
        ":image",
        ":records",
        ":rle",
        ":shapes",
        ":testing",
        ":transform",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "readers_test",
    deps = [
        ":coco",
        ":coco_results",
        ":keypoints",
        ":proposals",
        ":records",
        ":rle",
        ":testing",
        ":voc",
        "//base:random",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "proposals",
    srcs = ["proposals.cc"],
    hdrs = ["proposals.h"],
    deps = [
        ":records",
        ":roidb_proto",
        "//geometry:box",
    ],
)

frcnn_library(
    name = "keypoints",
    srcs = ["keypoints.cc"],
    hdrs = ["keypoints.h"],
    deps = [
        ":records",
        ":roidb_proto",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "text",
    srcs = ["text.cc"],
    hdrs = ["text.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":records",
        "//base:status",
        "//third_party:absl",
        "//third_party:simdjson",
    ],
)

frcnn_library(
    name = "yolo_text",
    srcs = ["yolo_text.cc"],
    hdrs = ["yolo_text.h"],
    deps = [
        ":read_options",
        ":records",
        ":rle",
        ":roidb_proto",
        ":text",
        "//base:status",
        "//third_party:absl",
    ],
)
