"""This module draws a moment of a match, for notebooks."""

from typing import NamedTuple

import numpy as np
import shapely

from fieldcraft.drawing.picture import Picture
from fieldcraft.levels.level import TEAMS, Level
from fieldcraft.levels.picture import GOLD, GROUND, NOTEBOOK_SIZE, TEAM_COLOURS, draw_level
from fieldcraft.levels.shapes import united
from fieldcraft.navmesh.export import triangles_of
from fieldcraft.primitives.tables import Table
from fieldcraft.scenes.points import Coordinates, inner_point
from fieldcraft.scenes.scene import Scene


class Snapshot(NamedTuple):
    level: Level | Scene
    bots: Table
    bases: dict[str, Coordinates]
    flag: Coordinates | None


def snapshot_svg(snapshot: Snapshot | None, caption: str) -> str:
    """The living are dots that point the way they face, and the dead are crosses. With no moment, only the caption."""
    picture = Picture((0, 0, 1, 0), size=NOTEBOOK_SIZE, background=GROUND) if snapshot is None else _draw(snapshot)
    picture.caption(caption)
    return picture.svg()


def _draw(snapshot: Snapshot) -> Picture:
    level, bots = snapshot.level, snapshot.bots
    picture = draw_level(_in_plan(level), size=NOTEBOOK_SIZE, markers=False)
    pixel = 1 / np.ptp(picture.pixels([(0, 0), (1, 0)])[:, 0])
    if snapshot.flag:
        for team, base in snapshot.bases.items():
            picture.point(inner_point(level, base, team)[:2], TEAM_COLOURS[team] + "50", 12, rim=None)
        picture.point(inner_point(level, snapshot.flag, "flag")[:2], GOLD, 8, rim=None)
    for number in np.argsort(bots["alive"], kind="stable").tolist():
        bot, colour = bots[number], TEAM_COLOURS[TEAMS[2 * number // len(bots)]]
        at = np.array([bot["x"], bot["y"]])
        if bot["alive"]:
            picture.line([at, at + 11 * pixel * np.array([bot["facing_x"], bot["facing_y"]])], colour)
            picture.point(at, colour, 4)
        else:
            picture.lines(at + 3.5 * pixel * np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]]), colour, 1.5)
    return picture


def _in_plan(level: Level | Scene) -> Level:
    """A scene is seen from above, with its storeys on top of each other."""
    if isinstance(level, Level):
        return level
    return Level(united(np.asarray(shapely.polygons(triangles_of(level._walking(0.0))))), name=level.name)
