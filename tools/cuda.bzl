"""frcnn_cuda_library: CUDA sources as a C++ library."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
load(":cc.bzl", "frcnn_library")
load(":settings.bzl", "FlagInfo")

_FLAGS = [
    "-std=c++20",
    "-O3",
    "-Xcompiler=-fPIC",
    # As on the CPU, so that the logic that both share rounds alike.
    "-fmad=false",
    "--expt-relaxed-constexpr",
    "-Werror=cross-execution-space-call",
    "-Xfatbin=-compress-all",
]

def _nvcc_impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    headers = ctx.attr.headers[CcInfo].compilation_context
    archs = ctx.attr._archs[FlagInfo].value
    targets = ["-gencode=arch=compute_%s,code=sm_%s" % (arch, arch) for arch in archs]
    targets.append("-gencode=arch=compute_%s,code=compute_%s" % (archs[-1], archs[-1]))
    objects = []
    for src in ctx.files.srcs:
        out = ctx.actions.declare_file("_objs/%s/%s.pic.o" % (ctx.label.name, src.basename))
        args = ctx.actions.args()
        args.add_all(["-c", src, "-o", out, "-ccbin", toolchain.compiler_executable] + _FLAGS + targets)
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
    "_archs": attr.label(default = "//tools:cuda_archs"),
    "_nvcc": attr.label(default = "//third_party:nvcc", allow_single_file = True),
})

def frcnn_cuda_library(name, srcs, hdrs, deps = [], **kwargs):
    """A frcnn_library of .cu files, which //... skips where there is no CUDA toolkit.

    Args:
      name: The library.
      srcs: The .cu files.
      hdrs: Its headers, which are plain C++.
      deps: The libraries that it uses.
      **kwargs: Common attributes, such as visibility.
    """
    private = ["//visibility:private"]
    frcnn_library(name = name + "_headers", hdrs = hdrs, deps = deps, visibility = private)
    _nvcc(name = name + "_objects", srcs = srcs, headers = name + "_headers", visibility = private)
    frcnn_library(name = name, srcs = [name + "_objects"], deps = [name + "_headers"], linkstatic = True, **kwargs)
