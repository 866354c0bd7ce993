"""The options that set up a match."""

from pathlib import Path
from typing import Annotated

import typer

RedOption = Annotated[
    str, typer.Option("--red", metavar="TEAM", help="A bundled name, a .toml file, or file.py:Class.")
]
BlueOption = Annotated[str, typer.Option("--blue", metavar="TEAM", help="Likewise.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as team_size=3. May be repeated."),
]
SettingsOption = Annotated[
    Path | None, typer.Option("--settings", metavar="FILE", help="A TOML file of settings; --set wins over it.")
]
