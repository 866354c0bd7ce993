from support.commands import command  # noqa: F401
