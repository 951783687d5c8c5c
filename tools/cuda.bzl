"""frcnn_cuda_library: CUDA sources as a C++ library."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load(":cc.bzl", "frcnn_library")

_FLAGS = [
    "-std=c++20",
    "-O3",
    "-Xcompiler=-fPIC",
    # As on the CPU, so that the logic that both share rounds alike.
    "-fmad=false",
    # Machine code for Hopper, and PTX that the driver compiles for any other card from Turing on.
    "-gencode=arch=compute_75,code=[sm_90,compute_75]",
]

def _nvcc_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    headers = ctx.attr.headers[CcInfo].compilation_context
    objects = []
    for src in ctx.files.srcs:
        out = ctx.actions.declare_file("_objs/%s/%s.pic.o" % (ctx.label.name, src.basename))
        args = ctx.actions.args()
        args.add_all(["-c", src, "-o", out, "-ccbin", toolchain.compiler_executable] + _FLAGS)
        args.add_all(depset(transitive = [headers.quote_includes, headers.includes]), format_each = "-I%s")
        args.add_all(headers.system_includes, before_each = "-isystem")
        args.add_all(headers.defines, format_each = "-D%s")
        ctx.actions.run(
            executable = ctx.file._nvcc,
            arguments = [args],
            inputs = depset([src], transitive = [headers.headers, toolchain.all_files]),
            outputs = [out],
            use_default_shell_env = True,
            mnemonic = "Nvcc",
        )
        objects.append(out)
    return [DefaultInfo(files = depset(objects))]

_nvcc = rule(_nvcc_impl, toolchains = use_cpp_toolchain(), fragments = ["cpp"], attrs = {
    "headers": attr.label(providers = [CcInfo]),
    "srcs": attr.label_list(allow_files = [".cu"]),
    "_nvcc": attr.label(default = "//third_party:nvcc", allow_single_file = True),
})

def frcnn_cuda_library(name, srcs, hdrs, deps = [], **kwargs):
    """A frcnn_library of .cu files, which //... skips where there is no CUDA toolkit.

    Args:
      name: The library.
      srcs: The .cu files.
      hdrs: Its headers, which are plain C++.
      deps: The libraries that it uses, besides the CUDA runtime.
      **kwargs: Common attributes, such as visibility.
    """
    private = ["//visibility:private"]
    frcnn_library(name = name + "_headers", hdrs = hdrs, deps = deps + [Label("//third_party:cudart")], visibility = private)
    _nvcc(name = name + "_objects", srcs = srcs, headers = name + "_headers", visibility = private)
    frcnn_library(name = name, srcs = [name + "_objects"], deps = [name + "_headers"], linkstatic = True, **kwargs)
