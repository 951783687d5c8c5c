load("//tools:cc.bzl", "frcnn_library", "frcnn_test")
load("//tools:cuda.bzl", "frcnn_cuda_library")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "balanced_sample",
    srcs = ["cpu/balanced_sample.cc"],
    hdrs = ["balanced_sample.h"],
    deps = [
        ":box_sets",
        ":smallest",
        "//base:parallel",
        "//base:random",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "box_sets",
    hdrs = ["box_sets.h"],
    deps = ["//tensor"],
)

frcnn_library(
    name = "box_targets",
    srcs = ["cpu/box_targets.cc"],
    hdrs = [
        "box_targets.h",
        "internal/box_targets_logic.h",
    ],
    deps = [
        ":box_sets",
        ":box_view",
        ":match",
        "//base:host_device",
        "//base:status",
        "//geometry:box_coder",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "box_testing",
    testonly = True,
    srcs = ["box_testing.cc"],
    hdrs = ["box_testing.h"],
    deps = [
        ":box_view",
        "//base:random",
        "//geometry:box",
        "//tensor",
    ],
)

frcnn_library(
    name = "decode_boxes",
    srcs = ["cpu/decode_boxes.cc"],
    hdrs = ["decode_boxes.h"],
    deps = [
        ":box_view",
        "//base:parallel",
        "//base:status",
        "//geometry:box_coder",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "detections",
    srcs = ["cpu/detections.cc"],
    hdrs = [
        "detections.h",
        "internal/detections_logic.h",
    ],
    deps = [
        ":box_sets",
        ":box_view",
        ":nms",
        ":rows",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//geometry:box",
        "//geometry:box_coder",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "match",
    srcs = ["cpu/match.cc"],
    hdrs = [
        "internal/match_logic.h",
        "match.h",
    ],
    deps = [
        ":box_columns",
        ":box_sets",
        ":box_view",
        ":iou_inl",
        ":simd",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//geometry:box",
        "//geometry:tube",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "nms",
    srcs = ["cpu/nms.cc"],
    hdrs = ["nms.h"],
    deps = [
        ":box_columns",
        ":box_sets",
        ":box_view",
        ":iou_inl",
        ":rank",
        ":simd",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "resize",
    srcs = ["cpu/resize.cc"],
    hdrs = [
        "internal/resize_logic.h",
        "resize.h",
    ],
    deps = [
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "roi_align",
    srcs = ["cpu/roi_align.cc"],
    hdrs = [
        "cpu/roi_taps.h",
        "internal/roi_align_logic.h",
        "roi_align.h",
    ],
    deps = [
        ":box_sets",
        ":box_view",
        ":simd",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//geometry:box",
        "//geometry:pyramid",
        "//geometry:tube",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "rows",
    srcs = ["cpu/rows.cc"],
    hdrs = ["rows.h"],
    deps = [
        ":box_sets",
        ":box_view",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "simd",
    hdrs = ["simd.h"],
)

frcnn_library(
    name = "simd_testing",
    testonly = True,
    srcs = ["simd_testing.cc"],
    hdrs = ["simd_testing.h"],
    deps = [
        ":simd",
        "//third_party:absl",
        "//third_party:gtest",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "tile_boxes",
    srcs = ["cpu/tile_boxes.cc"],
    hdrs = ["tile_boxes.h"],
    deps = [
        ":box_view",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "top_k",
    srcs = ["cpu/top_k.cc"],
    hdrs = ["top_k.h"],
    deps = [
        ":rank",
        ":smallest",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "box_view",
    srcs = ["internal/box_view.cc"],
    hdrs = ["internal/box_view.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":box_sets",
        "//base:host_device",
        "//base:status",
        "//geometry:box",
        "//geometry:tube",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "rank",
    hdrs = ["internal/rank.h"],
    visibility = ["//visibility:private"],
    deps = ["//base:host_device"],
)

frcnn_library(
    name = "box_columns",
    hdrs = ["cpu/box_columns.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//geometry:box",
        "//geometry:tube",
    ],
)

frcnn_library(
    name = "iou_inl",
    hdrs = ["cpu/iou-inl.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":box_columns",
        "//geometry:tube",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "smallest",
    hdrs = ["cpu/smallest.h"],
    visibility = ["//visibility:private"],
)

frcnn_test(
    name = "match_test",
    deps = [
        ":balanced_sample",
        ":box_targets",
        ":box_testing",
        ":match",
        ":simd_testing",
        "//base:testing",
        "//geometry:tube",
    ],
)

frcnn_test(
    name = "nms_test",
    deps = [
        ":box_testing",
        ":detections",
        ":nms",
        ":rows",
        ":simd_testing",
        ":top_k",
        "//base:testing",
        "//geometry:tube",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "resize_test",
    deps = [
        ":resize",
        "//base:random",
        "//base:testing",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "roi_align_test",
    deps = [
        ":box_testing",
        ":roi_align",
        ":simd_testing",
        "//base:parallel",
        "//base:testing",
        "//tensor:testing",
    ],
)

frcnn_library(
    name = "extent",
    hdrs = ["extent.h"],
    deps = [
        "//base:status",
        "//tensor",
    ],
)

frcnn_library(
    name = "floats",
    hdrs = ["cpu/floats-inl.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":simd",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "add_rows",
    srcs = ["cpu/add_rows.cc"],
    hdrs = ["cpu/add_rows.h"],
    visibility = ["//visibility:private"],
    deps = [":floats"],
)

frcnn_library(
    name = "cpu_conv",
    srcs = [
        "cpu/copy_rows.cc",
        "cpu/direct_conv.cc",
        "cpu/filter_matrix.cc",
        "cpu/gemm.cc",
        "cpu/tasks.cc",
        "cpu/winograd_conv.cc",
        "cpu/winograd_transforms.cc",
    ],
    hdrs = [
        "cpu/copy_rows.h",
        "cpu/correlation.h",
        "cpu/direct_conv.h",
        "cpu/filter_matrix.h",
        "cpu/gemm.h",
        "cpu/tasks.h",
        "cpu/winograd_conv.h",
        "cpu/winograd_transforms.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":elementwise",
        ":extent",
        ":floats",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "conv",
    srcs = ["cpu/conv.cc"],
    hdrs = ["conv.h"],
    deps = [
        ":cpu_conv",
        ":extent",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "elementwise",
    srcs = ["cpu/elementwise.cc"],
    hdrs = ["elementwise.h"],
    deps = [
        ":add_rows",
        ":floats",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "gather",
    srcs = ["cpu/gather.cc"],
    hdrs = ["gather.h"],
    deps = [
        ":add_rows",
        ":extent",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "loss",
    srcs = ["cpu/loss.cc"],
    hdrs = [
        "loss.h",
        "loss_logic.h",
    ],
    deps = [
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "max_pool",
    srcs = ["cpu/max_pool.cc"],
    hdrs = ["max_pool.h"],
    deps = [
        ":extent",
        ":floats",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "update",
    srcs = ["cpu/update.cc"],
    hdrs = ["update.h"],
    deps = [
        ":floats",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "upsample",
    srcs = ["cpu/upsample.cc"],
    hdrs = ["upsample.h"],
    deps = [
        ":add_rows",
        ":extent",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "conv_test",
    deps = [
        ":conv",
        ":simd_testing",
        "//base:parallel",
        "//base:random",
        "//base:testing",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "layer_ops_test",
    deps = [
        ":dropout",
        ":elementwise",
        ":gather",
        ":log_odds",
        ":max_pool",
        ":mean_pool",
        ":response_norm",
        ":simd_testing",
        ":upsample",
        "//base:testing",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "loss_test",
    deps = [
        ":loss",
        "//base:testing",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "update_test",
    deps = [
        ":simd_testing",
        ":update",
        "//base:testing",
        "//tensor:testing",
    ],
)

frcnn_library(
    name = "dropout",
    srcs = ["cpu/dropout.cc"],
    hdrs = ["dropout.h"],
    deps = [
        "//base:host_device",
        "//base:parallel",
        "//base:random",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "log_odds",
    srcs = ["cpu/log_odds.cc"],
    hdrs = ["log_odds.h"],
    deps = [
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "mean_pool",
    srcs = ["cpu/mean_pool.cc"],
    hdrs = ["mean_pool.h"],
    deps = [
        ":add_rows",
        ":extent",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "response_norm",
    srcs = ["cpu/response_norm.cc"],
    hdrs = ["response_norm.h"],
    deps = [
        ":floats",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "layout",
    hdrs = ["layout.h"],
)

frcnn_library(
    name = "normalize_deltas",
    srcs = ["cpu/normalize_deltas.cc"],
    hdrs = ["normalize_deltas.h"],
    deps = [
        ":box_targets",
        ":box_view",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "small_boxes",
    srcs = ["cpu/small_boxes.cc"],
    hdrs = ["small_boxes.h"],
    deps = [
        ":box_view",
        "//base:status",
        "//geometry:tube",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "roi_pool",
    srcs = [
        "cpu/roi_pool.cc",
        "internal/roi_pool_logic.cc",
    ],
    hdrs = [
        "internal/roi_pool_logic.h",
        "roi_pool.h",
    ],
    deps = [
        ":box_sets",
        ":box_view",
        ":floats",
        ":layout",
        ":simd",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//geometry:box",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "classic_boxes",
    srcs = ["cpu/classic_boxes.cc"],
    hdrs = ["classic_boxes.h"],
    deps = [
        ":box_sets",
        ":box_view",
        "//base:status",
        "//geometry:box",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_cuda_library(
    name = "roi_pool_cuda",
    srcs = ["cuda/roi_pool.cu"],
    hdrs = ["cuda/roi_pool.h"],
    deps = [
        ":roi_pool",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "golden_testing",
    testonly = True,
    hdrs = ["golden_testing.h"],
    deps = [
        "//tensor",
        "//third_party:gtest",
        "//third_party:json",
    ],
)

frcnn_test(
    name = "roi_pool_test",
    data = ["testdata/roi_pool.safetensors"],
    deps = [
        ":box_testing",
        ":classic_boxes",
        ":roi_pool",
        ":simd_testing",
        "//base:parallel",
        "//base:testing",
        "//tensor:safetensors",
        "//tensor:testing",
    ],
)

frcnn_test(
    name = "roi_pool_cuda_test",
    srcs = ["cuda/roi_pool_test.cc"],
    deps = [
        ":box_testing",
        ":classic_boxes",
        ":roi_pool_cuda",
        "//base:testing",
        "//tensor:testing",
        "//third_party:cudart",
    ],
)
