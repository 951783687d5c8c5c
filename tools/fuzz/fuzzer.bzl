"""frcnn_fuzzer: a libFuzzer target."""

load("//tools:cc.bzl", "frcnn_library")

def frcnn_fuzzer(name, deps):
    """A program from <name>.cc, which only --config=fuzz links. Every build compiles its source.

    Args:
      name: Ends in "_fuzzer". tools/fuzz/run starts it from the files in <name>_seeds/.
      deps: As in cc_library.
    """
    frcnn_library(name = name + "_entry", srcs = [name + ".cc"], deps = deps, alwayslink = True)
    native.cc_binary(
        name = name,
        tags = ["fuzzer"],
        target_compatible_with = select({
            Label(":fuzzing"): [],
            "//conditions:default": ["@platforms//:incompatible"],
        }),
        deps = [name + "_entry"],
    )
