load("//tools/fuzz:fuzzer.bzl", "frcnn_fuzzer")

frcnn_fuzzer(
    name = "rle_fuzzer",
    deps = [
        "//data:rle",
        "//third_party:absl",
    ],
)

frcnn_fuzzer(
    name = "yolo_fuzzer",
    deps = [
        "//data:yolo_text",
        "//third_party:absl",
    ],
)

frcnn_fuzzer(
    name = "mot_fuzzer",
    deps = [
        "//data/video:mot_text",
        "//third_party:absl",
    ],
)
