"""The options that say how to read a level, shared by every command that takes one."""

import functools
import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

if TYPE_CHECKING:
    from fieldcraft.levels.level import Level

LEVEL_HELP = "A level file, a bundled name (keep, quarry, marsh) or random:SEED."
LevelArgument = Annotated[str, typer.Argument(metavar="LEVEL", help=LEVEL_HELP)]
LevelLoader: TypeAlias = Callable[[str], "Level"]

# Each is a keyword of `load_level`.
_OPTIONS: dict[str, tuple[Any, Any]] = {
    "scale": (float | None, typer.Option("--scale", metavar="UNITS", help="The level's units in a metre.")),
}


def with_level_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the options above in place of its parameter `load`, a `LevelLoader` that applies them."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        from fieldcraft.levels.load import load_level

        given = {name: value for name in _OPTIONS if (value := arguments.pop(f"level_{name}")) is not None}
        command(**arguments, load=functools.partial(load_level, **given))

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = inspect.signature(command).parameters.values()
    parameters = [parameter.replace(kind=keyword) for parameter in own if parameter.name != "load"]
    for name, (kind, option) in _OPTIONS.items():
        parameters.append(inspect.Parameter(f"level_{name}", keyword, default=None, annotation=Annotated[kind, option]))
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
