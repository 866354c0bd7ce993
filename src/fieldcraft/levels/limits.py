"""Limits how much a level may hold. Each limit is well above real maps, and is checked before the work it guards."""

from fieldcraft.core.errors import LevelError

FILE_BYTES = 256 * 2**20  # packed or unpacked
CELLS = 8192 * 8192
TILES = 2 * CELLS  # in all the layers of a map
VERTICES = 4_000_000
SHAPES = 1_000_000
ELEMENTS = 4_000_000  # in an XML file
SVG_ELEMENTS = 200_000
COSTS = 100_000
DASHES = 20_000  # in one stroke
NESTING = 100


def check_limit(count: float, limit: int, what: str, remedy: str = "Cut the map down or simplify it.") -> None:
    if count > limit:
        raise LevelError(f"there are {count:,.0f} {what}, over the limit of {limit:,}. {remedy}")
