"""The C++ rules of this project: cc_library and its kin, with shared flags and include paths."""

COPTS = [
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

# Optimising assertion macros doubles the compile time and gains nothing.
TEST_COPTS = COPTS + ["-O0", "-DFRCNN_TEST"]

def _if_precompiled(values):
    return select({Label("//tools:precompile"): values, "//conditions:default": []})

def _sources(header, copts, deps):
    """The `copts` and `deps` of a rule that starts each source with the precompiled `header`."""
    return {
        "copts": copts + _if_precompiled(["-include", "$(BINDIR)/tools/%s_forced.h" % header]),
        "deps": deps + _if_precompiled([Label("//tools:" + header)]),
    }

def frcnn_library(name, copts = [], deps = [], **kwargs):
    """A cc_library whose headers are included as "frcnn/<package>/<header>"."""

    # Unoptimised kernels are a hundred times slower, which a consumer's default mode must not bring about.
    if native.package_name() == "ops":
        copts = select({Label("//tools:fastbuild"): ["-O2"], "//conditions:default": []}) + copts
    native.cc_library(
        name = name,
        include_prefix = "frcnn/" + native.package_name(),
        strip_include_prefix = "/" + native.package_name(),
        **(kwargs | _sources("precompiled", COPTS + copts, deps))
    )

def frcnn_binary(name, copts = [], deps = [], **kwargs):
    native.cc_binary(name = name, **(kwargs | _sources("precompiled", COPTS + copts, deps)))

def frcnn_test(name, deps, srcs = None, size = "small", copts = [], **kwargs):
    """A GoogleTest binary, built from <name>.cc unless `srcs` is given."""
    native.cc_test(
        name = name,
        size = size,
        srcs = srcs or [name + ".cc"],
        **(kwargs | _sources("precompiled_test", TEST_COPTS + copts, deps + [Label("//third_party:gtest_main")]))
    )
