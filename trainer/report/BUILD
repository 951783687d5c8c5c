load("//tools:cc.bzl", "frcnn_library", "frcnn_test")
load("//tools:proto.bzl", "frcnn_proto")

package(default_visibility = ["//visibility:public"])

PAGE_FILES = {
    "chart.js": "kChartJs",
    "page.css": "kPageCss",
    "page.html": "kPageHtml",
    "page.js": "kPageJs",
}

genrule(
    name = "page_source",
    srcs = PAGE_FILES.keys(),
    outs = ["page.cc"],
    cmd = """echo '#include "frcnn/trainer/report/page.h"' >$@\n""" + "\n".join([
        """{ printf 'const std::string_view frcnn::%s = R"page('; cat $(location %s); echo ')page";'; } >>$@""" % (name, file)
        for file, name in PAGE_FILES.items()
    ]),
)

frcnn_library(
    name = "page",
    srcs = ["page.cc"],
    hdrs = ["page.h"],
    visibility = ["//visibility:private"],
)

frcnn_proto(
    name = "event_proto",
    src = "event.proto",
)

frcnn_library(
    name = "analysis",
    srcs = ["analysis.cc"],
    hdrs = ["analysis.h"],
    deps = [
        ":pairing",
        "//data:roidb_proto",
        "//eval:detections",
    ],
)

frcnn_library(
    name = "analysis_json",
    srcs = ["analysis_json.cc"],
    hdrs = ["analysis_json.h"],
    deps = [
        ":analysis",
        ":close_up",
        "//base:parallel",
        "//data:image",
        "//data:roidb_proto",
        "//eval:detections",
        "//third_party:absl",
        "//third_party:json",
    ],
)

frcnn_library(
    name = "close_up",
    srcs = ["close_up.cc"],
    hdrs = ["close_up.h"],
    deps = [
        "//base:status",
        "//data:image",
        "//data:pixels",
        "//geometry:box",
        "//third_party:absl",
        "//third_party:opencv",
    ],
)

frcnn_library(
    name = "curve",
    srcs = ["curve.cc"],
    hdrs = ["curve.h"],
)

frcnn_library(
    name = "event_file",
    srcs = ["event_file.cc"],
    hdrs = ["event_file.h"],
    deps = [
        ":event_proto",
        ":figures",
        "//base:status",
        "//third_party:absl",
    ],
)

frcnn_library(
    name = "pairing",
    srcs = ["pairing.cc"],
    hdrs = ["pairing.h"],
    deps = [
        "//data:roidb_proto",
        "//geometry:box",
        "//geometry/matching:touching",
    ],
)

frcnn_library(
    name = "run_report",
    srcs = ["run_report.cc"],
    hdrs = ["run_report.h"],
    deps = [
        ":analysis_json",
        ":curve",
        ":figures",
        ":page",
        "//base:file",
        "//data:roidb_proto",
        "//eval:detections",
        "//third_party:absl",
        "//third_party:json",
    ],
)

frcnn_library(
    name = "figures",
    hdrs = ["figures.h"],
)

frcnn_test(
    name = "report_test",
    deps = [
        ":analysis",
        ":close_up",
        ":curve",
        ":event_file",
        ":run_report",
        "//base:file",
        "//base:testing",
        "//data:image",
        "//data:records",
        "//data:shapes",
        "//third_party:absl",
        "//third_party:json",
    ],
)
