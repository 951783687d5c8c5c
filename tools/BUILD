load(":settings.bzl", "bool_flag")

package(default_visibility = ["//:__subpackages__"])

# Set in our .bazelrc alone: a consumer's newer compiler must not break its build.
bool_flag(
    name = "warnings_as_errors",
    build_setting_default = False,
)

config_setting(
    name = "strict",
    flag_values = {":warnings_as_errors": "true"},
)
