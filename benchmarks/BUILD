load("//tools:cc.bzl", "frcnn_binary")

frcnn_binary(
    name = "conv_benchmark",
    testonly = True,
    srcs = ["conv_benchmark.cc"],
    deps = [
        "//ops:conv",
        "//tensor:testing",
        "//third_party:absl",
        "//third_party:highway",
        "//third_party:onednn",
    ],
)

frcnn_binary(
    name = "ops_benchmark",
    testonly = True,
    srcs = ["ops_benchmark.cc"],
    deps = [
        "//anchors:anchor_grid",
        "//anchors:anchor_targets",
        "//anchors:proposals",
        "//ops:box_testing",
        "//ops:detections",
        "//ops:match",
        "//ops:nms",
        "//ops:resize",
        "//ops:roi_align",
        "//ops:roi_pool",
        "//tensor:testing",
        "//third_party:absl",
        "//third_party:benchmark",
    ],
)

exports_files([
    "compare_gpu.py",
    "peer.py",
])

frcnn_binary(
    name = "conv3d_benchmark",
    testonly = True,
    srcs = ["conv3d_benchmark.cc"],
    deps = [
        "//ops:conv",
        "//tensor:safetensors",
        "//tensor:testing",
        "//third_party:absl",
    ],
)
