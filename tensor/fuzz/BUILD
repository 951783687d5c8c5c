load("//tools/fuzz:fuzzer.bzl", "frcnn_fuzzer")

frcnn_fuzzer(
    name = "safetensors_fuzzer",
    deps = [
        "//tensor:safetensors",
        "//third_party:absl",
    ],
)
