load("@frcnn_cuda//:defs.bzl", "KNOWN_ARCHITECTURES")
load(":cc.bzl", "COPTS", "TEST_COPTS")
load(":precompiled.bzl", "precompiled_header")
load(":settings.bzl", "bool_flag", "list_flag")
load(":tidy.bzl", "tidy_header")

package(default_visibility = ["//:__subpackages__"])

# Set in our .bazelrc alone: a consumer's newer compiler must not break its build.
bool_flag(
    name = "warnings_as_errors",
    build_setting_default = False,
)

config_setting(
    name = "strict",
    flag_values = {":warnings_as_errors": "true"},
)

# The GPUs that get machine code, oldest first. Each also serves the later cards of its generation, and
# the driver compiles the last for newer ones.
list_flag(
    name = "cuda_archs",
    build_setting_default = [arch for arch in [
        "75",
        "80",
        "90",
        "100",
        "120",
    ] if arch in KNOWN_ARCHITECTURES],
    visibility = ["//visibility:public"],
)

# Set in our .bazelrc alone: it needs GCC, and this workspace's paths.
bool_flag(
    name = "precompiled_headers",
    build_setting_default = False,
)

config_setting(
    name = "precompile",
    flag_values = {":precompiled_headers": "true"},
)

precompiled_header(
    name = "precompiled",
    copts = COPTS,
    header = "precompiled.h",
    tags = ["manual"],
    deps = ["//third_party:protobuf"],
)

precompiled_header(
    name = "precompiled_test",
    copts = TEST_COPTS,
    header = "precompiled.h",
    tags = ["manual"],
    deps = [
        "//third_party:gtest",
        "//third_party:protobuf",
    ],
)

tidy_header(
    name = "tidy_header",
    tags = ["manual"],
)

tidy_header(
    name = "tidy_test_header",
    copts = ["-DFRCNN_TEST"],
    tags = ["manual"],
)

config_setting(
    name = "fastbuild",
    values = {"compilation_mode": "fastbuild"},
)
