load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "balanced_sample",
    srcs = ["balanced_sample.cc"],
    hdrs = [
        "balanced_sample.h",
        "kernels/balanced_sample.h",
    ],
    deps = [
        ":box_sets",
        ":launch",
        ":smallest",
        ":sort_rows",
        "//base:host_device",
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
    deps = [
        "//tensor",
    ],
)

frcnn_library(
    name = "box_targets",
    srcs = ["box_targets.cc"],
    hdrs = [
        "box_targets.h",
        "kernels/box_targets.h",
    ],
    deps = [
        ":box_sets",
        ":box_view",
        ":launch",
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
    srcs = ["decode_boxes.cc"],
    hdrs = ["decode_boxes.h"],
    deps = [
        ":box_kernels",
        ":box_view",
        ":launch",
        "//base:status",
        "//geometry:box_coder",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "detections",
    srcs = ["detections.cc"],
    hdrs = [
        "detections.h",
        "kernels/detections.h",
    ],
    deps = [
        ":box_sets",
        ":box_view",
        ":launch",
        ":nms",
        ":rows",
        "//base:host_device",
        "//base:status",
        "//geometry:box",
        "//geometry:box_coder",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "match",
    srcs = [
        "cpu/match.cc",
        "match.cc",
    ],
    hdrs = [
        "cpu/match.h",
        "kernels/match.h",
        "match.h",
    ],
    deps = [
        ":box_columns",
        ":box_sets",
        ":box_view",
        ":iou_inl",
        ":launch",
        ":simd",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//geometry:box",
        "//geometry:tube",
        "//tensor",
        "//tensor:device",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "nms",
    srcs = ["nms.cc"],
    hdrs = [
        "kernels/nms.h",
        "nms.h",
    ],
    deps = [
        ":box_columns",
        ":box_sets",
        ":box_view",
        ":iou_inl",
        ":launch",
        ":rank",
        ":simd",
        ":smallest",
        ":sort_rows",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//geometry:tube",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "resize",
    srcs = ["resize.cc"],
    hdrs = [
        "kernels/resize.h",
        "resize.h",
    ],
    deps = [
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//tensor:device",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "roi_align",
    srcs = [
        "cpu/roi_align.cc",
        "roi_align.cc",
    ],
    hdrs = [
        "cpu/roi_align.h",
        "cpu/roi_taps.h",
        "kernels/roi_align.h",
        "roi_align.h",
    ],
    deps = [
        ":box_sets",
        ":box_view",
        ":launch",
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
    srcs = ["rows.cc"],
    hdrs = [
        "kernels/rows.h",
        "rows.h",
    ],
    deps = [
        ":box_sets",
        ":box_view",
        ":launch",
        "//base:host_device",
        "//base:status",
        "//geometry:box",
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
    srcs = ["tile_boxes.cc"],
    hdrs = ["tile_boxes.h"],
    deps = [
        ":box_kernels",
        ":box_view",
        ":launch",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "top_k",
    srcs = ["top_k.cc"],
    hdrs = [
        "kernels/top_k.h",
        "top_k.h",
    ],
    deps = [
        ":rank",
        ":rows",
        ":smallest",
        ":sort_rows",
        "//base:host_device",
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
    hdrs = ["kernels/rank.h"],
    visibility = ["//visibility:private"],
    deps = [
        "//base:host_device",
    ],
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
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "add_rows",
    srcs = ["cpu/add_rows.cc"],
    hdrs = ["cpu/add_rows.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":floats",
        ":simd",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "cpu_conv",
    srcs = [
        "cpu/copy_rows.cc",
        "cpu/direct_conv.cc",
        "cpu/filter_matrix.cc",
        "cpu/gemm.cc",
        "cpu/tasks.cc",
        "cpu/windows.cc",
        "cpu/winograd_conv.cc",
        "cpu/winograd_gradient.cc",
        "cpu/winograd_tiles.cc",
        "cpu/winograd_transforms.cc",
    ],
    hdrs = [
        "cpu/copy_rows.h",
        "cpu/correlation.h",
        "cpu/direct_conv.h",
        "cpu/filter_matrix.h",
        "cpu/gemm.h",
        "cpu/live_frames.h",
        "cpu/tasks.h",
        "cpu/windows.h",
        "cpu/winograd_conv.h",
        "cpu/winograd_matrices.h",
        "cpu/winograd_tiles.h",
        "cpu/winograd_transforms.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":add_rows",
        ":elementwise",
        ":extent",
        ":floats",
        ":simd",
        "//base:parallel",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "conv",
    srcs = [
        "conv.cc",
        "internal/device_conv.cc",
    ],
    hdrs = [
        "conv.h",
        "internal/device_conv.h",
    ],
    deps = [
        ":accelerator",
        ":cpu_conv",
        ":extent",
        ":pointwise",
        "//base:parallel",
        "//base:profile",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "machine_limits",
    srcs = ["machine_limits.cc"],
    hdrs = ["machine_limits.h"],
    deps = [
        ":floats",
        ":simd",
        "//base:parallel",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "elementwise",
    srcs = ["elementwise.cc"],
    hdrs = ["elementwise.h"],
    deps = [
        ":add_rows",
        ":floats",
        ":pointwise",
        ":simd",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "gather",
    srcs = ["gather.cc"],
    hdrs = [
        "gather.h",
        "kernels/gather.h",
    ],
    deps = [
        ":launch",
        "//base:host_device",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "loss",
    srcs = ["loss.cc"],
    hdrs = [
        "kernels/loss.h",
        "loss.h",
    ],
    deps = [
        ":launch",
        "//base:host_device",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "max_pool",
    srcs = ["max_pool.cc"],
    hdrs = [
        "kernels/max_pool.h",
        "max_pool.h",
    ],
    deps = [
        ":extent",
        ":floats",
        ":launch",
        ":simd",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "update",
    srcs = [
        "cpu/update.cc",
        "update.cc",
    ],
    hdrs = [
        "cpu/update.h",
        "kernels/update.h",
        "update.h",
    ],
    deps = [
        ":floats",
        ":launch",
        ":simd",
        "//base:host_device",
        "//base:parallel",
        "//base:profile",
        "//base:status",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "upsample",
    srcs = ["upsample.cc"],
    hdrs = [
        "kernels/upsample.h",
        "upsample.h",
    ],
    deps = [
        ":add_rows",
        ":extent",
        ":launch",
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
        "//base:profile",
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
    srcs = ["dropout.cc"],
    hdrs = [
        "dropout.h",
        "kernels/dropout.h",
    ],
    deps = [
        ":launch",
        "//base:host_device",
        "//base:random",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "log_odds",
    srcs = ["log_odds.cc"],
    hdrs = [
        "kernels/log_odds.h",
        "log_odds.h",
    ],
    deps = [
        ":launch",
        "//base:host_device",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "mean_pool",
    srcs = ["mean_pool.cc"],
    hdrs = ["mean_pool.h"],
    deps = [
        ":extent",
        ":pointwise",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "response_norm",
    srcs = ["response_norm.cc"],
    hdrs = [
        "kernels/response_norm.h",
        "response_norm.h",
    ],
    deps = [
        ":floats",
        ":launch",
        ":simd",
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//third_party:absl",
        "//third_party:highway",
    ],
)

frcnn_library(
    name = "layout",
    hdrs = ["layout.h"],
)

frcnn_library(
    name = "normalize_deltas",
    srcs = ["normalize_deltas.cc"],
    hdrs = ["normalize_deltas.h"],
    deps = [
        ":box_kernels",
        ":box_targets",
        ":box_view",
        ":launch",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "small_boxes",
    srcs = ["small_boxes.cc"],
    hdrs = ["small_boxes.h"],
    deps = [
        ":box_kernels",
        ":box_view",
        ":launch",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "roi_pool",
    srcs = [
        "cpu/roi_pool.cc",
        "roi_pool.cc",
    ],
    hdrs = [
        "cpu/roi_pool.h",
        "kernels/roi_pool.h",
        "roi_pool.h",
    ],
    deps = [
        ":box_sets",
        ":box_view",
        ":floats",
        ":launch",
        ":layout",
        ":pointwise",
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
    srcs = ["classic_boxes.cc"],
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
        ":simulated_device",
        "//base:parallel",
        "//base:testing",
        "//tensor:safetensors",
        "//tensor:testing",
    ],
)

frcnn_library(
    name = "accelerator",
    hdrs = ["accelerator.h"],
    deps = [
        ":extent",
        "//tensor",
        "//tensor:device",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "launch",
    srcs = ["launch.cc"],
    hdrs = [
        "kernels/activations.h",
        "kernels/team.h",
        "launch.h",
    ],
    deps = [
        "//base:host_device",
        "//base:parallel",
        "//base:status",
        "//tensor",
        "//tensor:device",
        "//tensor:dtype",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "pointwise",
    hdrs = [
        "internal/pointwise.h",
        "kernels/elementwise.h",
    ],
    visibility = ["//ops:__subpackages__"],
    deps = [
        ":launch",
        "//base:host_device",
        "//tensor",
    ],
)

frcnn_library(
    name = "sort_rows",
    hdrs = [
        "internal/sort_rows.h",
        "kernels/sort_keys.h",
    ],
    visibility = ["//ops:__subpackages__"],
    deps = [
        ":accelerator",
        "//base:host_device",
        "//tensor",
    ],
)

frcnn_library(
    name = "box_kernels",
    hdrs = ["kernels/boxes.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        ":box_view",
        "//base:host_device",
        "//geometry:box",
        "//geometry:box_coder",
        "//geometry:tube",
    ],
)

frcnn_library(
    name = "kernel_list",
    hdrs = ["kernels/list.h"],
)

frcnn_library(
    name = "layer_kernels",
    hdrs = ["kernels/layer_kernels.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        ":dropout",
        ":gather",
        ":kernel_list",
        ":log_odds",
        ":loss",
        ":max_pool",
        ":pointwise",
        ":resize",
        ":response_norm",
        ":update",
        ":upsample",
        "//tensor:memory_kernels",
    ],
)

frcnn_library(
    name = "region_kernels",
    hdrs = ["kernels/region_kernels.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        ":balanced_sample",
        ":box_kernels",
        ":box_targets",
        ":detections",
        ":kernel_list",
        ":match",
        ":nms",
        ":roi_align",
        ":roi_pool",
        ":rows",
        ":sort_rows",
        ":top_k",
    ],
)

frcnn_library(
    name = "instance_kernels",
    hdrs = ["kernels/instance_kernels.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        ":class_logits",
        ":frames",
        ":heatmaps",
        ":kernel_list",
        ":loss",
        ":mask_targets",
    ],
)

frcnn_library(
    name = "simulated_device",
    testonly = True,
    srcs = ["simulated_device.cc"],
    hdrs = ["simulated_device.h"],
    deps = [
        ":accelerator",
        ":conv",
        ":instance_kernels",
        ":layer_kernels",
        ":region_kernels",
    ],
)

frcnn_library(
    name = "device_testing",
    testonly = True,
    srcs = ["device_testing.cc"],
    hdrs = ["device_testing.h"],
    deps = [
        ":accelerator",
        ":box_sets",
        ":elementwise",
        ":simulated_device",
        "//base:testing",
        "//ops/cuda",
        "//tensor",
        "//tensor:testing",
        "//third_party:gtest",
    ],
)

frcnn_library(
    name = "used_rows",
    srcs = ["used_rows.cc"],
    hdrs = ["used_rows.h"],
    deps = [
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "object_masks",
    hdrs = ["object_masks.h"],
    deps = [
        "//tensor",
    ],
)

frcnn_library(
    name = "foreground_view",
    hdrs = ["internal/foreground_view.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        ":box_targets",
        ":box_view",
        "//base:host_device",
        "//base:status",
        "//geometry:box",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "frames",
    srcs = ["frames.cc"],
    hdrs = [
        "frames.h",
        "kernels/frames.h",
    ],
    deps = [
        ":box_targets",
        ":launch",
        "//base:host_device",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "mask_targets",
    srcs = ["mask_targets.cc"],
    hdrs = [
        "kernels/mask_targets.h",
        "mask_targets.h",
    ],
    deps = [
        ":box_targets",
        ":foreground_view",
        ":launch",
        ":object_masks",
        ":roi_align",
        "//base:host_device",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "class_logits",
    srcs = ["class_logits.cc"],
    hdrs = [
        "class_logits.h",
        "kernels/class_logits.h",
    ],
    deps = [
        ":launch",
        "//base:host_device",
        "//base:status",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "heatmaps",
    srcs = ["heatmaps.cc"],
    hdrs = [
        "heatmaps.h",
        "kernels/heatmaps.h",
    ],
    deps = [
        ":box_targets",
        ":foreground_view",
        ":launch",
        ":rank",
        ":resize",
        "//base:host_device",
        "//base:status",
        "//geometry:box",
        "//tensor",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "heatmaps_test",
    deps = [
        ":heatmaps",
        "//tensor:testing",
    ],
)
