"""This module draws routes for notebooks."""

import math
from collections.abc import Sequence

import numpy as np

from fieldcraft.core.transient import Transient
from fieldcraft.drawing.picture import Picture
from fieldcraft.levels.level import Level
from fieldcraft.levels.picture import GROUND, ITEM, NOTEBOOK_SIZE, TEAM_COLOURS, draw_level
from fieldcraft.primitives.tables import Floats

_MOST_DRAWN = 200


def routes_svg(level: Transient[Level] | None, routes: Sequence[Floats], caption: str) -> str:
    """The routes on their level; on plain ground if that is not known."""
    drawn = [points for points in routes if len(points)]
    drawn = drawn[:: math.ceil(len(drawn) / _MOST_DRAWN) or 1]
    if level is not None:
        picture = draw_level(level.value, size=NOTEBOOK_SIZE, markers=False)
    else:
        points = np.concatenate(drawn) if drawn else np.array([(0.0, 0.0), (1.0, 0.0)])
        low, high = points.min(axis=0), points.max(axis=0)
        spare = max(0.0, (high - low)[1] - (high - low)[0]) / 2 or (0.0 if (high > low).any() else 1.0)
        picture = Picture((low[0] - spare, low[1], high[0] + spare, high[1]), size=NOTEBOOK_SIZE, background=GROUND)
    is_single = len(drawn) == 1
    picture.lines(drawn, TEAM_COLOURS["red"] + ("" if is_single else "90"), 3.0 if is_single else 1.2)
    for points in drawn:
        for end, colour in ((0, ITEM), (-1, TEAM_COLOURS["blue"])):
            picture.point(points[end], colour, 5 if is_single else 1.5)
    picture.caption(caption)
    return picture.svg()
