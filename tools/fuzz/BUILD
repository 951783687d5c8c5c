load("//tools:settings.bzl", "bool_flag")

package(default_visibility = ["//:__subpackages__"])

# Set by --config=fuzz.
bool_flag(
    name = "enabled",
    build_setting_default = False,
)

config_setting(
    name = "fuzzing",
    flag_values = {":enabled": "true"},
)
