"""Flags for the command line, without a dependency on Skylib."""

FlagInfo = provider("A flag's value.", fields = ["value"])

def _impl(ctx):
    return [FlagInfo(value = ctx.build_setting_value)]

bool_flag = rule(implementation = _impl, build_setting = config.bool(flag = True))
list_flag = rule(implementation = _impl, build_setting = config.string_list(flag = True))
