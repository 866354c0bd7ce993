"""Adds the options that say how to read a level to every command that takes one."""

import functools
import inspect
import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from fieldcraft.core.errors import ArgumentError

if TYPE_CHECKING:
    from fieldcraft.levels.level import Level
    from fieldcraft.scenes.scene import Scene

LEVEL_HELP = (
    "A level file (FILE#NAME picks one in an LDtk project), a 3D scene (.gltf, .glb, .bsp, .scene), "
    "a bundled name (keep, quarry, marsh, foundry) or random:SEED."
)
LevelArgument = Annotated[str, typer.Argument(metavar="LEVEL", help=LEVEL_HELP)]
LevelLoader: TypeAlias = Callable[[str], "Level | Scene"]


def _costs(pairs: list[str]) -> dict[str, float]:
    try:
        return {name: float(cost) for name, cost in (pair.rsplit("=", 1) for pair in pairs)}
    except ValueError:
        raise ArgumentError(f"--terrain takes NAME=COST, as in --terrain mud=3, not '{' '.join(pairs)}'.") from None


def _range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.replace(":", ",").split(","))
    except ValueError:
        raise ArgumentError(f"--heights takes LOW,HIGH, as in --heights 0,2.5, not '{text}'.") from None
    return low, high


# Keywords of `load_level` and `load_scene`, and --explain: its type here, the word for its value, and its help.
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "scale": (float, "UNITS", "The level's units in a metre."),
    "walls": (list[str], "NAME", "A layer, class, PROPERTY=VALUE or #rrggbb that holds walls. May be repeated."),
    "floor": (list[str], "NAME", "A layer, class, property or colour that holds the floor."),
    "pits": (list[str], "NAME", "A name for the pits, which stop bots but not sight."),
    "terrain": (list[str], "NAME=COST", "A name for slow or quick ground, and its cost."),
    "doors": (list[str], "NAME", "A name for the doors."),
    "low_walls": (list[str], "NAME", "A name for the low walls, which bots see over and crouch behind."),
    "links": (list[str], "NAME", "A name for the lines that are links, such as jumps."),
    "ignore": (list[str], "NAME", "A name for what has no part in the level."),
    "smooth": (bool, None, "Turn the stair-steps of pixels and tiles into slopes."),
    "up": (str, "y|z", "The vertical axis of an OBJ file or a scene."),
    "heights": (str, "LOW,HIGH", "The storey to take from a flat OBJ file, or a heightmap's black and white."),
    "project": (bool, None, "Turn GeoJSON longitude and latitude into metres."),
    "scene": (bool, None, "Read an OBJ file as a 3D scene, or an image as a heightmap."),
    "height": (float, "LENGTH", "Scenes: the headroom that an agent needs, in the scene's units. Default: 2 m."),
    "climb": (float, "LENGTH", "Scenes: the highest step that an agent takes. Default: 0.9 m."),
    "slope": (float, "DEGREES", "Scenes: the steepest ground that an agent walks on. Default: 45."),
    "cell": (float, "LENGTH", "Scenes: the side of a voxel, and so the finest detail. Default: 0.1 m."),
    "max_drop": (float, "LENGTH", "Scenes: let agents drop off ledges that are up to this high."),
    "gap": (float, "LENGTH", "Scenes: the widest hole in a floor that an agent walks over, as in a grating."),
    "slope_cost": (float, "COST", "Scenes: what a slope of 45 degrees adds to the cost of 1."),
    "pixel": (float, "LENGTH", "Scenes: the distance between the pixels of a heightmap. Default: 1 m."),
    "navmesh": (bool, None, "Scenes: the file is a finished navigation mesh, or is not. Default: by its name."),
    "reachable": (bool, None, "Scenes: keep only the ground that can be reached from the spawns and bases."),
    "no_check": (bool, None, "Scenes: build one even if it seems to have the wrong axis up or the wrong units."),
    "explain": (bool, None, "Say on stderr what each part of the file was taken as, and why."),
}
_PARSERS: dict[str, Callable[[Any], Any]] = {"terrain": _costs, "heights": _range}


def with_level_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give `command` the options above in place of its parameter `load`, a `LevelLoader` that applies them."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(f"level_{name}")) is not None}
        given |= {name: parse(given[name]) for name, parse in _PARSERS.items() if name in given}
        command(**arguments, load=functools.partial(_load, **given))

    keyword = inspect.Parameter.KEYWORD_ONLY
    own = inspect.signature(command).parameters.values()
    parameters = [parameter.replace(kind=keyword) for parameter in own if parameter.name != "load"]
    for name, (kind, metavar, text) in _OPTIONS.items():
        flag = "--navmesh/--no-navmesh" if name == "navmesh" else f"--{name.replace('_', '-')}"
        annotation = Annotated[kind | None, typer.Option(flag, metavar=metavar, help=text)]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(f"level_{name}", keyword, default=None, annotation=annotation))
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def _load(source: str, explain: bool = False, **options: Any) -> "Level | Scene":
    from fieldcraft.scenes.load import load_any

    options |= {"reachable_from": "spawns"} if options.pop("reachable", None) else {}
    options |= {"check": False} if options.pop("no_check", None) else {}
    with warnings.catch_warnings(record=True) as notes:
        level = load_any(source, **options)
    if explain:
        lines = [line for line in level._explanation or [level.explain()] if not line.startswith("note: ")]
        print(f"{source}:", *lines, sep="\n  ", file=sys.stderr)
    for note in notes:
        print(f"note: {note.message}", file=sys.stderr)
    return level
