"""Several commands share these options, which set up a match and say where matches are played."""

from pathlib import Path
from typing import Annotated

import typer

RedOption = Annotated[
    str, typer.Option("--red", metavar="TEAM", help="A bundled name, a .toml file, or file.py:Class.")
]
BlueOption = Annotated[str, typer.Option("--blue", metavar="TEAM", help="The other team, given as for --red.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting, such as team_size=3. May be repeated."),
]
SettingsOption = Annotated[
    Path | None, typer.Option("--settings", metavar="FILE", help="A TOML file of settings; --set wins over it.")
]


MAX_SEEDS = 10**7

WorkersOption = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=1024, help="Matches to play at once. Default: one for each core.")
]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers instead.")
]
