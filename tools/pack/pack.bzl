"""relocatable_archive: programs for a machine that has no Bazel."""

load("@frcnn_deps//:defs.bzl", "PREFIX")

def _impl(ctx):
    files = {place: target[DefaultInfo].files.to_list()[0] for target, place in ctx.attr.files.items()}
    args = ctx.actions.args()

    # Two are compiled in, and freetype has the licence of libfreetype6.
    args.add_all([ctx.file._script, "--credits", "eigen", "nlohmann_json", "freetype", "--prefix", PREFIX])
    args.add_all(["--patchelf", ctx.file._patchelf, "--out", ctx.outputs.out])
    args.add_all(["%s=%s" % (place, file.path) for place, file in files.items()])
    ctx.actions.run(
        executable = ctx.file._python,
        arguments = [args],
        inputs = files.values() + [ctx.file._script, ctx.file._patchelf],
        outputs = [ctx.outputs.out],
        mnemonic = "Pack",
    )

relocatable_archive = rule(
    doc = "See pack.py.",
    implementation = _impl,
    attrs = {
        "files": attr.label_keyed_string_dict(allow_files = True, doc = "Each file's place in the archive."),
        "out": attr.output(mandatory = True),
        "_patchelf": attr.label(default = "//third_party:patchelf", allow_single_file = True),
        "_python": attr.label(default = "//third_party:python", allow_single_file = True),
        "_script": attr.label(default = ":pack.py", allow_single_file = True),
    },
)
