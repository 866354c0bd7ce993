"""`fieldcraft warm-up` compiles the kernels ahead of time."""

from typing import Annotated

import typer

from fieldcraft.cli.output import JsonFlag, report
from fieldcraft.core.cache import cache_directory
from fieldcraft.warming.background import PORTABLE, compile_on_all_cores
from fieldcraft.warming.parts import PARTS, chosen_parts

_PARTS_HELP = f"Any of {', '.join(PARTS)}. Default: all that are installed."
_PORTABLE_HELP = "Compile for any processor of this family, so that the cache can be copied to other machines."


def warm_up(
    parts: Annotated[list[str] | None, typer.Argument(metavar="[PART]...", help=_PARTS_HELP)] = None,
    portable: Annotated[bool, typer.Option("--portable", help=_PORTABLE_HELP)] = False,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Parts to compile at once. Default: one for each core.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Compile every kernel now, so that nothing has to wait for the compiler later."""
    chosen = chosen_parts(parts or ())
    files = compile_on_all_cores(chosen, workers, **(PORTABLE if portable else {}))
    folder, megabytes = cache_directory().absolute(), sum(file.stat().st_size for file in files) / 1e6
    facts = {"parts": chosen, "kernels": len(files), "megabytes": megabytes, "cache": str(folder)}
    is_carried = not any(folder in file.absolute().parents for file in files)
    where = f"came with Fieldcraft. The cache is {folder}" if is_carried else f"are ready in {folder}"
    report(as_json, facts, f"{len(files)} kernels ({megabytes:.1f} MB) {where}.")
