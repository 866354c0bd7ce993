"""The `fieldcraft` command has one thin module for each subcommand."""
