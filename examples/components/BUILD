cc_binary(
    name = "main",
    srcs = ["main.cc"],
    copts = ["-std=c++20"],
    deps = [
        "@frcnn//anchors",
        "@frcnn//ops:roi_pool",
        "@frcnn//sampling:roi_sampling",
    ],
)
