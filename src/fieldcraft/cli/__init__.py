"""The `fieldcraft` command: one thin module a subcommand."""
