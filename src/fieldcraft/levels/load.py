"""`load_level`: from a file, a bundled name or a seed to a `Level`."""

from importlib import import_module
from pathlib import Path

from fieldcraft.core.checks import as_positive
from fieldcraft.core.errors import ArgumentError, LevelError
from fieldcraft.core.files import PathLike
from fieldcraft.levels.level import Level
from fieldcraft.levels.made.bundled import BUNDLED
from fieldcraft.levels.made.generator import generate
from fieldcraft.levels.source import Source

_READERS = {".geojson": "geojson", ".json": "geojson", ".map": "movingai", ".mesh": "polyanya"}


def load_level(source: PathLike | Level, *, scale: float | None = None) -> Level:
    """Read a level from a file. A `Level` is passed through."""
    level = source if isinstance(source, Level) else _find(source)
    return level if scale is None else level._with(scale=as_positive(scale, "scale"))


def bundled_levels() -> dict[str, str]:
    """The name of each bundled level, and a line about it."""
    return {name: make.__doc__ or "" for name, make in BUNDLED.items()}


def _find(source: PathLike) -> Level:
    if isinstance(source, str) and source.lower() in BUNDLED:
        return BUNDLED[source.lower()]()
    if isinstance(source, str) and source.lower().partition(":")[0] == "random":
        return generate(source)
    return _read(Path(source))


def _read(path: Path) -> Level:
    if path.suffix.lower() not in _READERS:
        raise LevelError(f"{path}: this is no kind of level file. Use one of {', '.join(_READERS)}.")
    try:
        level: Level = import_module(f"fieldcraft.levels.formats.{_READERS[path.suffix.lower()]}").read(Source(path))
    except (LevelError, ArgumentError) as error:
        raise LevelError(f"{path}: {error}") from None
    return level
