cc_binary(
    name = "main",
    srcs = ["main.cc"],
    copts = ["-std=c++20"],
    deps = [
        "@frcnn//data:dataset",
        "@frcnn//models:builder",
        "@frcnn//models:conv_layer",
        "@frcnn//models:pooler",
        "@frcnn//trainer:recipe",
        "@frcnn//trainer:training",
    ],
)
