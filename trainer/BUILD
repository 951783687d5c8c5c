load("//tools:cc.bzl", "frcnn_binary", "frcnn_library", "frcnn_test")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

frcnn_binary(
    name = "train",
    srcs = ["train.cc"],
    deps = [
        ":command",
        ":data_flags",
        ":device_flags",
        ":train_job",
        "//base:file",
        "//base:status",
        "//models:config_text",
        "//third_party:absl",
        "//trainer/parallel:mpi_group",
    ],
)

frcnn_binary(
    name = "check",
    srcs = ["check.cc"],
    deps = [
        ":command",
        ":data_flags",
        "//base:status",
        "//models:config_text",
        "//third_party:absl",
        "//trainer/checking:check_job",
    ],
)

frcnn_binary(
    name = "eval",
    srcs = ["eval.cc"],
    deps = [
        ":command",
        ":data_flags",
        ":device_flags",
        ":evaluate",
        "//base:file",
        "//base:status",
        "//data:coco_results",
        "//data:dataset",
        "//data/video:sequences",
        "//data/video:track_results",
        "//models:config_text",
        "//models:model_file",
        "//third_party:absl",
        "//tracking",
    ],
)

frcnn_binary(
    name = "detect",
    srcs = ["detect.cc"],
    deps = [
        ":command",
        ":detect_job",
        ":device_flags",
        "//base:status",
        "//third_party:absl",
    ],
)

# The launcher that matches train's MPI. It finds its helpers only if it is called by its real path.
genrule(
    name = "mpiexec_script",
    srcs = ["//third_party:mpiexec"],
    outs = ["mpiexec"],
    cmd = r"""printf '#!/bin/bash\ncd "$${BUILD_WORKING_DIRECTORY:-.}" && exec %q "$$@"\n' "$$(readlink -f $<)" >$@""",
    executable = True,
)

frcnn_proto(
    name = "train_proto",
    src = "train.proto",
    deps = ["//models:model_proto"],
)

frcnn_binary(
    name = "convert",
    srcs = ["convert.cc"],
    deps = [
        ":command",
        ":train_proto",
        "//base:status",
        "//data:records",
        "//models:config_text",
        "//models:model_file",
        "//models:presets",
        "//models:torchvision",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "heads_test",
    size = "medium",
    shard_count = 2,
    deps = [
        ":detect_job",
        ":recipe",
        ":train_job",
        ":training",
        "//base:file",
        "//base:parallel",
        "//base:testing",
        "//data:image",
        "//data:records",
        "//data:testing",
        "//models:builder",
        "//models:config_text",
        "//models:labels",
        "//models:model_file",
        "//models:presets",
        "//sampling:loader",
        "//third_party:json",
    ],
)

frcnn_library(
    name = "accumulate",
    srcs = ["accumulate.cc"],
    hdrs = ["accumulate.h"],
    deps = [
        "//base:status",
        "//models:model",
        "//models:objective",
        "//ops:elementwise",
        "//sampling:minibatch",
        "//third_party:absl",
        "//trainer/parallel:replicas",
    ],
)

frcnn_library(
    name = "checkpoint",
    srcs = ["checkpoint.cc"],
    hdrs = ["checkpoint.h"],
    deps = [
        ":solver",
        "//base:parallel",
        "//base:profile",
        "//base:status",
        "//models:model",
        "//models:model_file",
        "//tensor:safetensors",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    # Only a program may have a .preinit_array.
    linkstatic = True,
    deps = [
        ":profile_table",
        ":progress",
        "//base:parallel",
        "//base:profile",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "data_flags",
    srcs = ["data_flags.cc"],
    hdrs = ["data_flags.h"],
    deps = [
        ":progress",
        "//base:status",
        "//data:read_options",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "detect_job",
    srcs = ["detect_job.cc"],
    hdrs = ["detect_job.h"],
    deps = [
        ":evaluate",
        ":progress",
        "//base:file",
        "//base:status",
        "//data:coco_results",
        "//data:image",
        "//models:draw_detections",
        "//models:model_file",
        "//sampling:prefetcher",
        "//sampling:preprocessor",
        "//tensor:device",
        "//third_party:absl",
        "//third_party:json",
    ],
)

frcnn_library(
    name = "evaluate",
    srcs = [
        "detect_all.cc",
        "evaluate.cc",
    ],
    hdrs = ["evaluate.h"],
    deps = [
        "//base:parallel",
        "//base:profile",
        "//base:status",
        "//data:keypoints",
        "//data:notes",
        "//data:records",
        "//data:roidb_proto",
        "//data/video:sequences",
        "//eval:detections",
        "//eval:recall",
        "//eval:report",
        "//models:fit_to_data",
        "//models:model",
        "//models:video_detector",
        "//sampling:loader",
        "//sampling:prefetcher",
        "//third_party:absl",
        "//tracking",
        "//tracking:tracking_proto",
    ],
)

frcnn_library(
    name = "hub",
    srcs = ["hub.cc"],
    hdrs = ["hub.h"],
    deps = [
        "//base:file",
        "//base:status",
        "//tensor:safetensors",
        "//third_party:absl",
        "//third_party:curl",
    ],
)

frcnn_library(
    name = "profile_table",
    srcs = ["profile_table.cc"],
    hdrs = ["profile_table.h"],
    deps = [
        "//base:profile",
        "//ops:machine_limits",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "progress",
    srcs = ["progress.cc"],
    hdrs = ["progress.h"],
    deps = [
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "recipe",
    srcs = ["recipe.cc"],
    hdrs = ["recipe.h"],
    deps = [
        ":train_proto",
        "//base:parallel",
        "//base:status",
        "//data:dataset",
        "//data:records",
        "//data:shapes",
        "//models:config_text",
        "//models:fit_to_data",
        "//models:presets",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "run_folder",
    srcs = ["run_folder.cc"],
    hdrs = ["run_folder.h"],
    deps = [
        ":train_proto",
        "//base:file",
        "//base:status",
        "//models:config_text",
        "//third_party:absl",
        "//third_party:protobuf",
    ],
)

frcnn_library(
    name = "solver",
    srcs = ["solver.cc"],
    hdrs = ["solver.h"],
    deps = [
        ":train_proto",
        "//base:profile",
        "//base:status",
        "//models:objective",
        "//models:parameters",
        "//ops:update",
        "//tensor:safetensors",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "train_job",
    srcs = ["train_job.cc"],
    hdrs = ["train_job.h"],
    deps = [
        ":alternating",
        ":hub",
        ":progress",
        ":proposals",
        ":recipe",
        ":run_folder",
        ":train_proto",
        ":training",
        "//base:parallel",
        "//base:profile",
        "//base:status",
        "//data:coco_results",
        "//data:dataset",
        "//models:builder",
        "//models:model_file",
        "//tensor:device",
        "//third_party:absl",
        "//trainer/parallel:process_group",
    ],
)

frcnn_library(
    name = "training",
    srcs = ["training.cc"],
    hdrs = ["training.h"],
    deps = [
        ":checkpoint",
        ":evaluate",
        ":run_folder",
        ":run_log",
        ":solver",
        ":step_report",
        ":stepper",
        ":train_proto",
        "//base:file",
        "//base:parallel",
        "//base:status",
        "//data:dataset",
        "//models:config_text",
        "//models:labels",
        "//models:model",
        "//models:model_file",
        "//sampling:loader",
        "//sampling:prefetcher",
        "//third_party:absl",
        "//trainer/parallel:batch_share",
        "//trainer/parallel:detect_together",
        "//trainer/parallel:process_group",
        "//trainer/parallel:replicas",
    ],
)

frcnn_test(
    name = "commands_test",
    size = "medium",
    data = [
        ":detect",
        ":eval",
        ":train",
    ],
    deps = [
        "//base:file",
        "//data:image",
        "//third_party:json",
        "//trainer/testing:command_fixture",
    ],
)

frcnn_test(
    name = "hub_test",
    deps = [
        ":hub",
        "//base:file",
        "//base:testing",
    ],
)

frcnn_test(
    name = "training_test",
    size = "medium",
    deps = [
        ":accumulate",
        ":metrics_file",
        ":run_folder",
        ":solver",
        ":training",
        "//base:file",
        "//base:parallel",
        "//base:testing",
        "//models:builder",
        "//models:config_text",
        "//models:model_file",
        "//sampling:loader",
        "//tensor:allocator",
        "//tensor:testing",
        "//trainer/testing:small_run",
    ],
)

frcnn_library(
    name = "alternating",
    srcs = ["alternating.cc"],
    hdrs = ["alternating.h"],
    deps = [
        ":proposals",
        ":run_folder",
        ":run_log",
        ":training",
        "//base:file",
        "//base:status",
        "//data:proposals",
        "//models:builder",
        "//models:model_file",
        "//models:trunk",
        "//third_party:absl",
        "//trainer/parallel:detect_together",
        "//trainer/parallel:replicas",
    ],
)

frcnn_library(
    name = "proposals",
    srcs = ["proposals.cc"],
    hdrs = ["proposals.h"],
    deps = [
        "//base:status",
        "//data:roidb_proto",
        "//models:model_proto",
        "//sampling:roidb_targets",
        "//third_party:absl",
    ],
)

frcnn_test(
    name = "methods_test",
    size = "medium",
    shard_count = 2,
    deps = [
        ":evaluate",
        ":train_job",
        "//base:file",
        "//base:parallel",
        "//base:testing",
        "//data:coco_results",
        "//models:config_text",
        "//models:model_file",
        "//tensor:testing",
    ],
)

frcnn_binary(
    name = "track",
    srcs = ["track.cc"],
    deps = [
        ":command",
        ":device_flags",
        "//base:status",
        "//models:config_text",
        "//third_party:absl",
        "//trainer/video",
    ],
)

frcnn_library(
    name = "stepper",
    srcs = ["stepper.cc"],
    hdrs = ["stepper.h"],
    deps = [
        ":accumulate",
        ":solver",
        "//base:status",
        "//models:model",
        "//ops:rows",
        "//sampling:minibatch",
        "//tensor:step_cache",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "device_flags",
    srcs = ["device_flags.cc"],
    hdrs = ["device_flags.h"],
    deps = [
        "//base:profile",
        "//base:status",
        "//ops:accelerator",
        "//ops/cuda",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "run_log",
    srcs = ["run_log.cc"],
    hdrs = ["run_log.h"],
    deps = [
        ":metrics_file",
        ":run_folder",
        ":step_report",
        ":train_proto",
        "//base:profile",
        "//base:status",
        "//data:dataset",
        "//models:config_text",
        "//third_party:absl",
        "//trainer/report:event_file",
        "//trainer/report:run_report",
    ],
)

frcnn_library(
    name = "step_report",
    hdrs = ["step_report.h"],
    deps = [
        ":evaluate",
    ],
)

frcnn_library(
    name = "metrics_file",
    srcs = ["metrics_file.cc"],
    hdrs = ["metrics_file.h"],
    deps = [
        "//base:file",
        "//base:status",
        "//third_party:absl",
        "//third_party:json",
        "//trainer/report:figures",
    ],
)

frcnn_test(
    name = "device_test",
    size = "medium",
    deps = [
        "//base:file",
        "//base:testing",
        "//ops:device_testing",
        "//ops:simulated_device",
        "//trainer/testing:small_run",
    ],
)

frcnn_test(
    name = "survival_test",
    size = "medium",
    data = [
        ":mpiexec",
        ":train",
    ],
    tags = ["cpu:2"],
    deps = [
        "//base:file",
        "//third_party:absl",
        "//trainer/testing:command_fixture",
        "//trainer/testing:small_run",
    ],
)

frcnn_test(
    name = "formats_test",
    data = glob(["testdata/**/*.safetensors"]),
    deps = [
        ":checkpoint",
        ":evaluate",
        ":run_folder",
        "//base:file",
        "//base:parallel",
        "//base:testing",
        "//data:image",
        "//data:rle",
        "//models:config_text",
        "//models:model_file",
        "//tensor:testing",
    ],
)
