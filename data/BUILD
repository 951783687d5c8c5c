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
        "//base:status",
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
        ":json_reader",
        ":keypoints",
        ":records",
        ":rle",
        ":roidb_proto",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//third_party:absl",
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
        ":hold_out",
        ":layout",
        ":notes",
        ":read_options",
        ":records",
        ":roidb_proto",
        ":shapes",
        ":source",
        "//base:profile",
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
        ":jpeg",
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
        ":notes",
        ":read_options",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "notes",
    srcs = ["notes.cc"],
    hdrs = ["notes.h"],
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
    name = "raster",
    srcs = ["raster.cc"],
    hdrs = ["raster.h"],
    deps = [
        ":roidb_proto",
        "//geometry:box",
    ],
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
        ":cvat",
        ":find_layout",
        ":image_checker",
        ":image_finder",
        ":labelme",
        ":layout",
        ":notes",
        ":read_options",
        ":records",
        ":roidb_file",
        ":roidb_proto",
        ":shapes",
        ":validate",
        ":voc",
        ":yolo",
        "//base:status",
        "//data/video:mot",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "testing",
    testonly = True,
    hdrs = ["testing.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        ":image",
        ":records",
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
        ":image_file",
        ":keypoints",
        ":notes",
        ":read_options",
        ":records",
        ":roidb_proto",
        "//base:status",
        "//data/video:sequences",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "voc",
    srcs = ["voc.cc"],
    hdrs = ["voc.h"],
    deps = [
        ":named_labels",
        ":notes",
        ":read_options",
        ":records",
        ":roidb_proto",
        ":text",
        ":xml",
        "//base:status",
        "//third_party:absl",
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
    visibility = [":__subpackages__"],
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

frcnn_library(
    name = "find_layout",
    srcs = ["find_layout.cc"],
    hdrs = ["find_layout.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":cvat",
        ":folder",
        ":image_file",
        ":labelme",
        ":layout",
        ":notes",
        ":records",
        ":text",
        ":voc",
        ":yolo_layout",
        ":yolo_settings",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//data/video:mot",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "yolo_settings",
    srcs = ["yolo_settings.cc"],
    hdrs = ["yolo_settings.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":folder",
        ":records",
        ":text",
        ":yolo_text",
        "//base:file",
        "//base:status",
        "//third_party:absl",
        "//third_party:yaml",
    ],
)

frcnn_library(
    name = "yolo_layout",
    srcs = ["yolo_layout.cc"],
    hdrs = ["yolo_layout.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":folder",
        ":image_file",
        ":layout",
        ":records",
        ":text",
        ":yolo_settings",
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "yolo",
    srcs = ["yolo.cc"],
    hdrs = ["yolo.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":folder",
        ":image_checker",
        ":image_file",
        ":image_finder",
        ":layout",
        ":notes",
        ":records",
        ":roidb_proto",
        ":yolo_layout",
        ":yolo_settings",
        ":yolo_text",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "image_checker",
    srcs = ["image_checker.cc"],
    hdrs = ["image_checker.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":image",
        ":image_file",
        ":notes",
        ":read_options",
        ":records",
        ":roidb_proto",
        ":validate",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "jpeg",
    srcs = ["jpeg.cc"],
    hdrs = ["jpeg.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":pixels",
        "//base:status",
        "//third_party:absl",
        "//third_party:jpeg",  # keep
    ],
)

frcnn_library(
    name = "hold_out",
    srcs = ["hold_out.cc"],
    hdrs = ["hold_out.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":roidb_proto",
        "//base:random",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "roidb_file",
    srcs = ["roidb_file.cc"],
    hdrs = ["roidb_file.h"],
    deps = [
        ":roidb_proto",
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "survey",
    srcs = ["survey.cc"],
    hdrs = ["survey.h"],
    deps = [
        ":dataset",
        ":keypoints",
        ":layout",
        ":notes",
        ":roidb_proto",
        ":source",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "formats_test",
    data = ["testdata/version1.roidb"],
    deps = [
        ":dataset",
        ":keypoints",
        ":roidb_file",
        ":survey",
        ":testing",
        ":yolo_text",
        "//base:random",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "json_reader",
    srcs = ["json_reader.cc"],
    hdrs = ["json_reader.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":read_options",
        "//base:status",
        "//third_party:absl",
        "//third_party:simdjson",
    ],
)

frcnn_library(
    name = "named_labels",
    srcs = ["named_labels.cc"],
    hdrs = ["named_labels.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":notes",
        ":read_options",
        ":roidb_proto",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//third_party:absl",
        "//third_party:pugixml",
    ],
)

frcnn_library(
    name = "xml",
    srcs = ["xml.cc"],
    hdrs = ["xml.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":read_options",
        "//base:status",
        "//third_party:absl",
        "//third_party:pugixml",
    ],
)

frcnn_library(
    name = "drawn_shapes",
    srcs = ["drawn_shapes.cc"],
    hdrs = ["drawn_shapes.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":named_labels",
        ":notes",
        ":records",
        ":text",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "labelme",
    srcs = ["labelme.cc"],
    hdrs = ["labelme.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":drawn_shapes",
        ":folder",
        ":json_reader",
        ":named_labels",
        ":notes",
        ":read_options",
        ":roidb_proto",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "cvat",
    srcs = ["cvat.cc"],
    hdrs = ["cvat.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":drawn_shapes",
        ":folder",
        ":notes",
        ":records",
        ":roidb_proto",
        ":xml",
        "//base:file",
        "//base:status",
        "//third_party:absl",
    ],
)
