cc_binary(
    name = "main",
    srcs = ["main.cc"],
    copts = ["-std=c++20"],
    deps = [
        "@frcnn//data:image",
        "@frcnn//models/detector",
    ],
)
