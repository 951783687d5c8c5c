load("//tools:cc.bzl", "frcnn_binary", "frcnn_library", "frcnn_test")

package(default_visibility = ["//visibility:public"])

exports_files(["detector.h"])

frcnn_library(
    name = "detector",
    srcs = [
        "conversions.cc",
        "detector.cc",
    ],
    hdrs = [
        "conversions.h",
        "detector.h",
    ],
    deps = [
        "//base:parallel",
        "//base:status",
        "//data:rle",
        "//data:roidb_proto",
        "//models:model_file",
        "//ops:resize",
        "//ops/cuda",
        "//sampling:preprocessor",
        "//third_party:absl",
    ],
    # Or the shared library, which calls none of it, would be empty.
    alwayslink = True,
)

frcnn_binary(
    name = "libfrcnn.so",
    additional_linker_inputs = ["exports.lds"],
    linkopts = [
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,-soname,libfrcnn.so",
        "-Wl,--no-undefined",
    ],
    linkshared = True,
    deps = [":detector"],
)

frcnn_test(
    name = "detector_test",
    size = "medium",
    deps = [
        ":detector",
        "//base:file",
        "//base:parallel",
        "//base:testing",
        "//data:image",
        "//data:shapes",
        "//models:builder",
        "//models:fit_to_data",
        "//models:model_file",
        "//models:presets",
        "//sampling:loader",
        "//tensor:allocator",
        "//third_party:absl",
    ],
)
