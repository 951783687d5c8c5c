"""clang-tidy as an aspect: bazel build --config=tidy //..."""

load("@frcnn_deps//:defs.bzl", "GCC_HEADERS", "PREFIX")

_FLAGS = [
    "-std=c++20",
    "-DNDEBUG",
    "--target=x86_64-conda-linux-gnu",
    "--gcc-toolchain=" + PREFIX,
    "--sysroot=%s/x86_64-conda-linux-gnu/sysroot" % PREFIX,
    # For omp.h.
    "-idirafter" + GCC_HEADERS,
]

def _header_impl(ctx):
    out = ctx.actions.declare_file(ctx.label.name + ".pch")

    # It is read from standard input and the prefix, because clang records paths, and a sandbox's do not last.
    ctx.actions.run_shell(
        command = 'header=$1 tidy=$2; shift 2; "$(dirname "$(realpath "$tidy")")/clang++-22" "$@" - <"$header"',
        arguments = [ctx.file._header.path, ctx.file._tidy.path, "-xc++-header", "-fpch-instantiate-templates", "-o", out.path] +
                    ["-Xclang", "-fno-pch-timestamp", "-isystem", PREFIX + "/include"] + _FLAGS + ctx.attr.copts,
        inputs = [ctx.file._header, ctx.file._tidy],
        outputs = [out],
        mnemonic = "Precompile",
    )
    return [DefaultInfo(files = depset([out]))]

_TIDY = attr.label(default = "@frcnn_lint//:clang-tidy", allow_single_file = True)

tidy_header = rule(
    doc = "precompiled.h for clang-tidy.",
    implementation = _header_impl,
    attrs = {
        "copts": attr.string_list(),
        "_header": attr.label(default = ":precompiled.h", allow_single_file = True),
        "_tidy": _TIDY,
    },
)

def _impl(target, ctx):
    if CcInfo not in target or target.label.workspace_name:
        return []
    cc = target[CcInfo].compilation_context
    header = ctx.file._test_header if ctx.rule.kind == "cc_test" else ctx.file._header
    outs = []
    for src in getattr(ctx.rule.files, "srcs", []):
        if not src.is_source or src.extension != "cc":
            continue
        out = ctx.actions.declare_file("%s.%s.tidy" % (target.label.name, src.short_path.replace("/", ".")))
        args = ctx.actions.args()
        args.add_all([out, ctx.file._tidy, "--quiet", "--config-file=" + ctx.file._config.path, src, "--"])
        args.add_all(["-xc++", "-include-pch", header] + _FLAGS)
        args.add_all([flag for flag in ctx.rule.attr.copts if flag.startswith("-D")])
        args.add_all(depset(transitive = [cc.defines, cc.local_defines]), format_each = "-D%s")
        args.add_all(cc.quote_includes, before_each = "-iquote")
        args.add_all(cc.includes, format_each = "-I%s")
        args.add_all(cc.system_includes, before_each = "-isystem")
        ctx.actions.run_shell(
            command = 'out=$1; shift; "$@" >"$out" 2>&1 || { cat "$out"; exit 1; }',
            arguments = [args],
            inputs = depset([src, header, ctx.file._config, ctx.file._tidy], transitive = [cc.headers]),
            outputs = [out],
            mnemonic = "ClangTidy",
        )
        outs.append(out)
    return [OutputGroupInfo(tidy = depset(outs))]

clang_tidy = aspect(_impl, attrs = {
    "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
    "_header": attr.label(default = "//tools:tidy_header", allow_single_file = True),
    "_test_header": attr.label(default = "//tools:tidy_test_header", allow_single_file = True),
    "_tidy": _TIDY,
})
