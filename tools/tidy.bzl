"""clang-tidy as an aspect: bazel build --config=tidy //..."""

load("@frcnn_deps//:defs.bzl", "GCC_HEADERS", "PREFIX")

def _impl(target, ctx):
    if CcInfo not in target or target.label.workspace_name:
        return []
    cc = target[CcInfo].compilation_context
    outs = []
    for src in getattr(ctx.rule.files, "srcs", []):
        if not src.is_source or src.extension != "cc":
            continue
        out = ctx.actions.declare_file("%s.%s.tidy" % (target.label.name, src.basename))
        args = ctx.actions.args()
        args.add_all([out, ctx.file._tidy, "--quiet", "--config-file=" + ctx.file._config.path, src, "--"])
        args.add_all(["-xc++", "-std=c++20", "--target=x86_64-conda-linux-gnu", "--gcc-toolchain=" + PREFIX])
        args.add("--sysroot=%s/x86_64-conda-linux-gnu/sysroot" % PREFIX)
        args.add("-idirafter", GCC_HEADERS)  # For omp.h.
        args.add_all([flag for flag in ctx.rule.attr.copts if flag.startswith("-D")])
        args.add_all(depset(transitive = [cc.defines, cc.local_defines]), format_each = "-D%s")
        args.add_all(cc.quote_includes, before_each = "-iquote")
        args.add_all(cc.includes, format_each = "-I%s")
        args.add_all(cc.system_includes, before_each = "-isystem")
        ctx.actions.run_shell(
            command = 'out=$1; shift; "$@" >"$out" 2>&1 || { cat "$out"; exit 1; }',
            arguments = [args],
            inputs = depset([src, ctx.file._config, ctx.file._tidy], transitive = [cc.headers]),
            outputs = [out],
            mnemonic = "ClangTidy",
        )
        outs.append(out)
    return [OutputGroupInfo(tidy = depset(outs))]

clang_tidy = aspect(_impl, attrs = {
    "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
    "_tidy": attr.label(default = "@frcnn_lint//:clang-tidy", allow_single_file = True),
})
