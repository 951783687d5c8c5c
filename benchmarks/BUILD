load("//tools:cc.bzl", "frcnn_binary")

frcnn_binary(
    name = "conv_benchmark",
    testonly = True,
    srcs = ["conv_benchmark.cc"],
    deps = [
        "//ops/nn:conv",
        "//tensor:testing",
        "//third_party:absl",
        "//third_party:highway",
        "//third_party:onednn",
    ],
)
