"""The options that `tournament`, `tune` and `experiment` share."""

from typing import Annotated

import typer

MAX_SEEDS = 10**7

WorkersOption = Annotated[
    int | None, typer.Option(metavar="N", min=1, max=1024, help="Matches to play at once. Default: one for each core.")
]
ClusterOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on this Dask scheduler's workers instead.")
]
