cc_binary(
    name = "label_anchors",
    srcs = ["label_anchors.cc"],
    copts = ["-std=c++20"],
    deps = ["@frcnn//anchors"],
)
