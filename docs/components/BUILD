load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

genrule(
    name = "examples",
    srcs = glob(
        ["*.md"],
        exclude = [
            "README.md",
            "py-faster-rcnn.md",
        ],
    ),
    outs = ["examples_test.cc"],
    cmd = "awk -f $(location examples.awk) $(SRCS) > $@",
    tools = ["examples.awk"],
)

frcnn_library(
    name = "run_example",
    testonly = True,
    hdrs = ["run_example.h"],
    deps = [
        "//base:status",
        "//base:testing",
        "//third_party:absl",
        "//third_party:gtest",
    ],
)

frcnn_test(
    name = "examples_test",
    deps = [
        ":run_example",
        "//anchors",
        "//data:proposals",
        "//data:shapes",
        "//ops:roi_align",
        "//ops:roi_pool",
        "//sampling:classic_blobs",
        "//sampling:loader",
        "//sampling:roi_sampling",
        "//sampling:roidb_targets",
    ],
)
