load("//tools:cc.bzl", "frcnn_library", "frcnn_test")

package(default_visibility = ["//visibility:public"])

frcnn_library(
    name = "video",
    srcs = [
        "saved_detections.cc",
        "track_job.cc",
        "track_output.cc",
    ],
    hdrs = [
        "saved_detections.h",
        "track_job.h",
        "track_output.h",
    ],
    deps = [
        "//base:status",
        "//data:coco",
        "//data:draw",
        "//data:pixels",
        "//data:roidb_proto",
        "//data/video:frame_sink",
        "//data/video:frame_source",
        "//data/video:mot_text",
        "//data/video:sequences",
        "//data/video:track_writer",
        "//models:config_text",  # keep
        "//models:model_file",
        "//models:video_detector",
        "//sampling:prefetcher",
        "//sampling:preprocessor",
        "//tensor:device",
        "//third_party:absl",
        "//tracking",
        "//tracking:tracking_proto",
        "//trainer:command",  # keep
        "//trainer:device_flags",  # keep
        "//trainer:progress",
    ],
)

frcnn_test(
    name = "track_job_test",
    size = "medium",
    deps = [
        ":video",
        "//base:file",
        "//base:parallel",
        "//base:testing",
        "//data:shapes",
        "//data/video:frame_source",
        "//data/video:mot_text",
        "//data/video:track_results",
        "//models:builder",
        "//models:config_text",
        "//models:fit_to_data",
        "//models:model_file",
        "//models:presets",
        "//third_party:absl",
        "//tracking",
        "//trainer:evaluate",
    ],
)

frcnn_test(
    name = "commands_test",
    size = "medium",
    data = [
        "//trainer:eval",
        "//trainer:track",
        "//trainer:train",
    ],
    deps = [
        "//base:file",
        "//third_party:absl",
        "//third_party:json",
        "//trainer/testing:command_fixture",
    ],
)
