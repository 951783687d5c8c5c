"""frcnn_proto: one .proto file as a C++ library."""

load(":cc.bzl", "frcnn_library")

_ProtoSourcesInfo = provider("A .proto file and all that it imports.", fields = ["files"])

def _protoc_impl(ctx):
    src = ctx.file.src
    sources = depset([src], transitive = [dep[_ProtoSourcesInfo].files for dep in ctx.attr.deps])
    stem = src.basename.removesuffix(".proto")
    header = ctx.actions.declare_file(stem + ".pb.h")
    source = ctx.actions.declare_file(stem + ".pb.cc")

    # Files are known to protobuf as frcnn/..., which cannot clash with a consumer's.
    ctx.actions.run_shell(
        command = 'out=$(mktemp -d) && "$1" "-Ifrcnn=$2" "--cpp_out=$out" "frcnn/$3/$4" && mv "$out/frcnn/$3"/* "$5" && rm -r "$out"',
        arguments = [ctx.executable._protoc.path, ctx.label.workspace_root or ".", ctx.label.package, src.basename, header.dirname],
        inputs = sources,
        tools = [ctx.executable._protoc],
        outputs = [header, source],
        mnemonic = "Protoc",
        use_default_shell_env = True,
    )
    return [
        DefaultInfo(files = depset([source])),
        OutputGroupInfo(header = [header]),
        _ProtoSourcesInfo(files = sources),
    ]

_protoc = rule(_protoc_impl, attrs = {
    "deps": attr.label_list(providers = [_ProtoSourcesInfo]),
    "src": attr.label(allow_single_file = [".proto"]),
    "_protoc": attr.label(default = "//third_party:protoc", allow_files = True, executable = True, cfg = "exec"),
})

def frcnn_proto(name, src, deps = [], **kwargs):
    """Compiles `src`, which is imported as "frcnn/<package>/<src>".

    Args:
      name: The C++ library.
      src: The .proto file.
      deps: The frcnn_proto targets that it imports, each written with its colon.
      **kwargs: Common attributes, such as visibility.
    """
    _protoc(name = name + "_sources", src = src, deps = [dep + "_sources" for dep in deps], **kwargs)
    native.filegroup(name = name + "_header", srcs = [name + "_sources"], output_group = "header")
    frcnn_library(
        name = name,
        srcs = [name + "_sources"],
        hdrs = [name + "_header"],
        copts = ["-w"],
        deps = deps + [Label("//third_party:protobuf")],
        **kwargs
    )
