"""How much a level may hold. Each limit is well above real maps, and is checked before the work that it guards."""

from fieldcraft.core.errors import LevelError

FILE_BYTES = 256 * 2**20
UNPACKED_BYTES = 256 * 2**20
CELLS = 8192 * 8192
VERTICES = 4_000_000
SHAPES = 1_000_000
COSTS = 100_000
NESTING = 100


def check_limit(count: float, limit: int, what: str, remedy: str = "Cut the map down or simplify it.") -> None:
    if count > limit:
        raise LevelError(f"there are {count:,.0f} {what}, over the limit of {limit:,}. {remedy}")
