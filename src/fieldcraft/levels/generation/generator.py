"""Generates a level from a name such as `random:7`, `random:7:indoor` or `random:7:outdoor:200x120`."""

import re

import shapely

from fieldcraft.core.errors import LevelError, suggest
from fieldcraft.levels.generation.indoor import indoor
from fieldcraft.levels.generation.layout import PortableRandom
from fieldcraft.levels.generation.outdoor import outdoor
from fieldcraft.levels.level import Level

_STYLES = {"indoor": indoor, "outdoor": outdoor}
_LEAST_WIDTH, _LEAST_HEIGHT, _LONGEST_SIDE = 20, 10, 4000
_FARTHEST_BASE = 45  # from the flag, so that a match on a huge level still fits the time limit
_FORM = "Write random:SEED, then :indoor or :outdoor and :WIDTHxHEIGHT if you request, as in random:7:indoor:120x80."


def generate(name: str) -> Level:
    """A symmetric, connected level whose bases cannot see the flag. The seed picks whatever the name leaves open."""
    seed, style, size = parse_name(name)
    rng = PortableRandom(seed)
    default_style = rng.pick(list(_STYLES))
    default_size = int(rng.between(76, 100, 2)), int(rng.between(48, 62, 2))
    width, height = size or default_size
    aside = min(height // 2 - 4, 14) if height >= 20 else 0
    while True:  # nearly every layout passes
        home = (-min(width / 2 - 3, _FARTHEST_BASE), rng.between(-aside // 2, aside // 2, 1))
        level = _STYLES[style or default_style](rng, width, height, home).level(name, width, height)
        in_sight = level._see_through.covers(shapely.LineString([level.bases["red"], (width / 2, height / 2)]))
        if len(level.walkable.geoms) == 1 and not in_sight:
            return level


def parse_name(name: str) -> tuple[int, str | None, tuple[int, int] | None]:
    seed, *rest = [part.strip() for part in name.lower().split(":")[1:]] or [""]
    if not re.fullmatch(r"[0-9]{1,30}", seed):
        raise LevelError(f"{name}: the seed must be a whole number, zero or more. {_FORM}")
    style, size = None, None
    for part in rest:
        if not size and (sides := re.fullmatch(r"([0-9]{1,9})(?:[x×]([0-9]{1,9}))?", part)):
            size = int(sides[1]), int(sides[2] or sides[1])
            if size[0] < _LEAST_WIDTH or size[1] < _LEAST_HEIGHT or max(size) > _LONGEST_SIDE:
                least = f"{_LEAST_WIDTH}x{_LEAST_HEIGHT}"
                raise LevelError(f"{name}: the size must be from {least} to {_LONGEST_SIDE}x{_LONGEST_SIDE} metres.")
        elif not style and part in _STYLES:
            style = part
        else:
            hint = suggest(part, _STYLES) if part.isalpha() and not style else _FORM
            raise LevelError(f"{name}: '{part}' is not understood here. {hint}")
    return int(seed), style, size
