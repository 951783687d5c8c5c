"""The C++ rules of this project: cc_library and its kin, with shared flags and include paths."""

_COPTS = [
    "-std=c++20",
    "-Wall",
    "-Wextra",
    # Designated initialisers leave the other fields at their defaults on purpose.
    "-Wno-missing-field-initializers",
    # Kernels fuse explicitly, so that scalar and vector code round alike.
    "-ffp-contract=off",
] + select({
    Label("//tools:strict"): ["-Werror"],
    "//conditions:default": [],
})

def frcnn_library(name, copts = [], **kwargs):
    """A cc_library whose headers are included as "frcnn/<package>/<header>"."""
    native.cc_library(
        name = name,
        copts = _COPTS + copts,
        include_prefix = "frcnn/" + native.package_name(),
        strip_include_prefix = "/" + native.package_name(),
        **kwargs
    )

def frcnn_binary(name, copts = [], **kwargs):
    native.cc_binary(name = name, copts = _COPTS + copts, **kwargs)

def frcnn_test(name, deps, srcs = None, size = "small", copts = [], **kwargs):
    """A GoogleTest binary, built from <name>.cc unless `srcs` is given."""
    native.cc_test(
        name = name,
        size = size,
        srcs = srcs or [name + ".cc"],
        # Optimising assertion macros doubles the compile time and gains nothing.
        copts = _COPTS + ["-O0"] + copts,
        deps = deps + [Label("//third_party:gtest_main")],
        **kwargs
    )
