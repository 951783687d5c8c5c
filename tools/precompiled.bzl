"""A precompiled header for GCC, which halves the time of a build."""

load("@bazel_tools//tools/build_defs/cc:action_names.bzl", "CPP_COMPILE_ACTION_NAME")
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

def _impl(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain, requested_features = ctx.features)
    context = cc_common.merge_compilation_contexts(compilation_contexts = [dep[CcInfo].compilation_context for dep in ctx.attr.deps])
    header = ctx.actions.declare_file(ctx.label.name + "_forced.h")
    compiled = ctx.actions.declare_file(header.basename + ".gch")
    ctx.actions.symlink(output = header, target_file = ctx.file.header)

    # GCC reads the plain header instead wherever a source's flags differ from these.
    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + ctx.attr.copts,
        system_include_directories = context.system_includes,
        preprocessor_defines = context.defines,
        use_pic = True,
    )
    flags = cc_common.get_memory_inefficient_command_line(feature_configuration = features, action_name = CPP_COMPILE_ACTION_NAME, variables = variables)
    ctx.actions.run(
        executable = toolchain.compiler_executable,
        arguments = flags + ["-x", "c++-header", header.path, "-o", compiled.path],
        inputs = depset([header], transitive = [context.headers, toolchain.all_files]),
        outputs = [compiled],
        use_default_shell_env = True,
        mnemonic = "Precompile",
    )
    own = cc_common.create_compilation_context(headers = depset([header, compiled]))
    return [
        CcInfo(compilation_context = cc_common.merge_compilation_contexts(compilation_contexts = [own, context])),
        DefaultInfo(files = depset([header])),
    ]

precompiled_header = rule(
    doc = "To use it, depend on it and compile with `-include $(execpath NAME)`. It links nothing.",
    implementation = _impl,
    toolchains = use_cpp_toolchain(),
    fragments = ["cpp"],
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "header": attr.label(allow_single_file = True),
    },
)
