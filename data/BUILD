load("//tools:cc.bzl", "frcnn_library")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

frcnn_proto(
    name = "roidb_proto",
    src = "roidb.proto",
)

frcnn_library(name = "pixels", hdrs = ["pixels.h"])
frcnn_library(name = "read_options", hdrs = ["read_options.h"])
frcnn_library(name = "records", srcs = ["records.cc"], hdrs = ["records.h"], deps = [":roidb_proto", "//base:random", "//third_party:absl"])
frcnn_library(name = "transform", srcs = ["transform.cc"], hdrs = ["transform.h"], deps = [":records", ":roidb_proto"])
frcnn_library(name = "image_file", hdrs = ["image_file.h"], deps = ["//third_party:absl"])
frcnn_library(name = "image", hdrs = ["image.h"], deps = [":image_file", ":pixels", ":roidb_proto"])
frcnn_library(name = "draw", hdrs = ["draw.h"], deps = [":pixels", ":roidb_proto"])
frcnn_library(name = "shapes", hdrs = ["shapes.h"], deps = [":roidb_proto"])
frcnn_library(name = "coco_results", hdrs = ["coco_results.h"], deps = [":roidb_proto"])
frcnn_library(name = "dataset", hdrs = ["dataset.h"], deps = [":read_options", ":records", ":shapes"])
