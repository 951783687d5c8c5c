load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

package(default_visibility = ["//trainer:__subpackages__"])

frcnn_library(
    name = "anchor_fit",
    srcs = ["anchor_fit.cc"],
    hdrs = ["anchor_fit.h"],
    deps = [
        "//anchors:anchor_grid",
        "//base:parallel",
        "//base:status",
        "//data:notes",
        "//data:roidb_proto",
        "//data:transform",
        "//geometry:box",
        "//models:model_proto",
        "//sampling:preprocessor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "batch_pictures",
    srcs = ["batch_pictures.cc"],
    hdrs = ["batch_pictures.h"],
    deps = [
        ":anchor_fit",
        "//anchors:anchor_targets",
        "//base:status",
        "//data:draw",
        "//data:pixels",
        "//data:records",
        "//data:roidb_proto",
        "//models:labels",
        "//models:model_proto",
        "//sampling:minibatch",
        "//sampling:preprocessor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "check_job",
    srcs = ["check_job.cc"],
    hdrs = ["check_job.h"],
    deps = [
        ":anchor_fit",
        ":batch_pictures",
        ":report",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//data:dataset",
        "//data:image",
        "//data:roidb_file",
        "//data:survey",
        "//models:builder",
        "//models:labels",
        "//sampling:loader",
        "//third_party:absl",
        "//trainer:progress",
        "//trainer:recipe",
        "//trainer:train_proto",
    ],
)

frcnn_library(
    name = "report",
    srcs = ["report.cc"],
    hdrs = ["report.h"],
    deps = [
        ":anchor_fit",
        "//data:survey",
        "//third_party:absl",
        "//third_party:json",
    ],
)

frcnn_test(
    name = "check_test",
    deps = [
        ":anchor_fit",
        ":batch_pictures",
        ":check_job",
        "//base:file",
        "//base:testing",
        "//data:image",
        "//geometry:box",
        "//models:config_text",
        "//sampling:loader",
        "//third_party:absl",
        "//third_party:json",
    ],
)
