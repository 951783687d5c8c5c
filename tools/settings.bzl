"""Build settings."""

bool_flag = rule(implementation = lambda ctx: [], build_setting = config.bool(flag = True))
